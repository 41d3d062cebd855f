// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/abi/iommu.h"
#include "model/recycler.hh"
#include "model/units.hh"

namespace vbasim
{

/// What a virtual address is expected to map.
enum class Space
{
    Memory,
    Blocks,
};

struct TranslationRequest
{
    std::uint16_t device; ///< the requester ID
    Pasid pasid;
    Space space;
    VirtAddr address;
    std::uint64_t length;
    bool write;
};

/// A run of bytes, of physical memory or of the drive.
struct Extent
{
    std::uint64_t start;
    std::uint64_t length;

    bool operator==(const Extent &) const = default;
};

using Extents = Scratch<Extent>;

/// Whether a range lies in the half of an address space that user mode has.
constexpr bool
isUserRange(Extent range)
{
    constexpr VirtAddr Limit = VirtAddr{1} << 47;
    return range.start < Limit && range.length <= Limit - range.start;
}

/// Adds an extent to a list, joining it to the last one if they are adjacent.
inline void
appendCoalesced(Extents &extents, Extent next)
{
    if (!extents.empty() &&
        extents.back().start + extents.back().length == next.start)
        extents.back().length += next.length;
    else
        extents.push_back(next);
}

/// The whole range, or a fault and no extents.
struct Translation
{
    vba_fault fault = VBA_FAULT_NONE;
    VirtAddr faultAddress = 0;
    Extents extents;

    bool ok() const { return fault == VBA_FAULT_NONE; }
};

} // namespace vbasim
