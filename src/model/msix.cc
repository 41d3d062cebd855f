// SPDX-License-Identifier: BSD-3-Clause

#include "model/msix.hh"

namespace vbasim
{
namespace
{

constexpr std::uint32_t CapabilityId = 0x11;
constexpr std::uint8_t Enable = 0x80;
constexpr std::uint8_t MaskAll = 0x40;
constexpr unsigned ControlOffset = 3;
constexpr std::uint32_t EntrySize = 16;
constexpr std::uint32_t PendingBits = Msix::RegionSize / 2;

} // namespace

Msix::Msix(InterruptPort &port, unsigned vectors, std::uint32_t barOffset)
    : port(port), barOffset(barOffset), table(vectors)
{}

void
Msix::raise(unsigned vector)
{
    if ((control & Enable) == 0)
        return;
    table.at(vector).pending = 1;
    deliverIfUnmasked(table[vector]);
}

void
Msix::deliverIfUnmasked(Vector &vector)
{
    const auto [low, high, data, mask] = vector.words;
    if (vector.pending == 0 || control != Enable || (mask & 1) != 0)
        return;
    vector.pending = 0;
    port.deliver(std::uint64_t{high} << 32 | low, data);
}

std::uint8_t
Msix::readCapability(unsigned offset) const
{
    const std::array<std::uint32_t, 3> words{
        CapabilityId | (vectors() - 1) << 16 | std::uint32_t{control} << 24,
        barOffset, barOffset + PendingBits};
    return offset < sizeof words ? words[offset / 4] >> offset % 4 * 8 : 0;
}

void
Msix::writeCapability(unsigned offset, std::uint8_t value)
{
    if (offset != ControlOffset)
        return;
    control = value & (Enable | MaskAll);
    for (Vector &vector : table)
        deliverIfUnmasked(vector);
}

std::uint32_t
Msix::read(std::uint32_t offset) const
{
    if (offset / EntrySize < vectors())
        return table[offset / EntrySize].words[offset % EntrySize / 4];
    if (offset < PendingBits)
        return 0;
    std::uint32_t bits = 0;
    const unsigned first = (offset - PendingBits) * 8;
    for (unsigned i = 0; i < 32 && first + i < vectors(); ++i)
        bits |= table[first + i].pending << i;
    return bits;
}

void
Msix::write(std::uint32_t offset, std::uint32_t value)
{
    if (offset / EntrySize >= vectors())
        return;
    Vector &vector = table[offset / EntrySize];
    vector.words[offset % EntrySize / 4] = value;
    deliverIfUnmasked(vector);
}

void
Msix::transferState(Archive &archive)
{
    archive(control);
    for (Vector &vector : table)
        archive(vector);
}

} // namespace vbasim
