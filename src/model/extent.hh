// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <algorithm>

#include "model/address.hh"
#include "model/recycler.hh"

namespace vbasim
{

/// A run of adjacent bytes. `At` is the kind of their address.
template <class At>
struct Extent
{
    At start;
    std::uint64_t length;

    constexpr At end() const { return start + length; }
    bool operator==(const Extent &) const = default;
};

template <class At>
using Extents = Scratch<Extent<At>>;

/// Adds an extent to a list, joining it to the last one if they are adjacent.
template <class At>
void
appendCoalesced(Extents<At> &extents, Extent<At> next)
{
    if (!extents.empty() && extents.back().end() == next.start)
        extents.back().length += next.length;
    else
        extents.push_back(next);
}

/// Cuts extents at every multiple of `granule`.
template <class At>
Extents<At>
cutAt(const Extents<At> &extents, std::uint64_t granule)
{
    Extents<At> pieces;
    for (Extent<At> rest : extents) {
        while (rest.length > 0) {
            const std::uint64_t length =
                std::min(rest.length, toBoundary(rest.start, granule));
            pieces.push_back({rest.start, length});
            rest = {rest.start + length, rest.length - length};
        }
    }
    return pieces;
}

} // namespace vbasim
