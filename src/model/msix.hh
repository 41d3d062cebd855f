// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <array>
#include <vector>

#include "model/archive.hh"
#include "model/host.hh"

namespace vbasim
{

/// An MSI-X capability with its table and pending bits (PCI 3.0, 6.8.2).
class Msix
{
  public:
    /// Bytes of BAR 0 that the table and the pending bits take.
    static constexpr std::uint32_t RegionSize = 0x10000;

    Msix(InterruptPort &port, unsigned vectors, std::uint32_t barOffset);

    unsigned vectors() const { return table.size(); }

    /// Delivers the interrupt, or holds it until it is unmasked.
    void raise(unsigned vector);

    // Offsets count from the start of the capability, or of the region.
    std::uint8_t readCapability(unsigned offset) const;
    void writeCapability(unsigned offset, std::uint8_t value);
    std::uint32_t read(std::uint32_t offset) const;
    void write(std::uint32_t offset, std::uint32_t value);

    void transferState(Archive &archive);

  private:
    struct Vector
    {
        std::array<std::uint32_t, 4> words{0, 0, 0,
                                           1}; ///< address, data, mask
        std::uint32_t pending = 0;
    };

    void deliverIfUnmasked(Vector &vector);

    InterruptPort &port;
    std::uint32_t barOffset;
    std::vector<Vector> table;
    std::uint8_t control = 0; ///< the high byte of Message Control
};

} // namespace vbasim
