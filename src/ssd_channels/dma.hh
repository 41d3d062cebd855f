// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <optional>

#include "iommu_vba/ats_port.hh"

namespace vbasim
{

/// On whose behalf the drive moves data.
struct Origin
{
    /// The process whose addresses the transfer uses. Without one, they are
    /// physical.
    std::optional<Domain> domain;
    Account account;

    /// For the same account, with physical addresses.
    Origin physical() const { return {std::nullopt, account}; }
};

/// Cuts physical memory into segments for Dma::startReads().
Extents<BusAddr> segmentsOf(Extent<PhysAddr> range);

/// Moves bytes between a drive and guest memory, across the link. The wire
/// and the memory work on one transfer at the same time, a packet apart.
class Dma
{
  public:
    struct Posted
    {
        Time sent; ///< when the last byte leaves the device
        Task<> landed;
    };

    Dma(Engine &engine, MemoryPort &port, PcieLink &link, AtsPort &ats)
        : memory(engine, port), engine(engine), link(link), ats(ats)
    {}

    /// Reads within one page. A drive with a translation cache translates
    /// first; otherwise the IOMMU does, as the request passes. Returns false
    /// if it is refused.
    Task<bool> read(Origin origin, BusAddr address, Bytes data);

    /// Starts to fill `data` from segments that each lie within a page.
    Scratch<Task<bool>>
    startReads(Origin origin, const Extents<BusAddr> &segments, Bytes data);

    /// Returns the physical pages of a buffer that the device may write, or
    /// nothing. A posted write cannot fail, so this comes first.
    Task<std::optional<Extents<PhysAddr>>> resolve(Origin origin,
                                                   Extents<BusAddr> buffer);

    /// Writes to resolved memory. The data must last until it has landed.
    Posted write(Account account, PhysAddr address, ConstBytes data);

    Memory memory;

  private:
    Task<> land(PhysAddr address, ConstBytes data,
                PcieChannel::Transit transit);

    Engine &engine;
    PcieLink &link;
    AtsPort &ats;
};

} // namespace vbasim
