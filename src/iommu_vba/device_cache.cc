// SPDX-License-Identifier: BSD-3-Clause

#include "iommu_vba/device_cache.hh"

#include <algorithm>

namespace vbasim
{

DeviceCache::DeviceCache(std::uint64_t entries, Statistics &stats)
    : entries(entries), pages(entries),
      hits(stats.add("ssd.atc_hits", Unit::Count,
                     "Buffer look-ups that the drive's own cache answered")),
      misses(stats.add("ssd.atc_misses", Unit::Count,
                       "Buffer look-ups that it passed to the IOMMU"))
{}

std::optional<Translation>
DeviceCache::find(const TranslationRequest &request)
{
    Translation answer;
    const VirtAddr end = request.address + request.length;
    for (VirtAddr next = request.address; next < end;) {
        const std::optional<Mapping> page = pages.find(request.pasid, next, 0);
        if (!page || page->check(request) != VBA_FAULT_NONE) {
            ++misses;
            return std::nullopt;
        }
        const std::uint64_t length =
            std::min(end - next, toBoundary(next, PageSize));
        appendCoalesced(answer.extents,
                        {page->base + next % PageSize, length});
        next += length;
    }
    ++hits;
    return answer;
}

void
DeviceCache::fill(const TranslationRequest &request, const Translation &answer,
                  std::uint64_t askedInEpoch)
{
    if (askedInEpoch != invalidations)
        return;
    VirtAddr address = request.address;
    for (const Extent &extent : answer.extents) {
        for (PhysAddr next = extent.start; next < extent.start + extent.length;
             next += toBoundary(next, PageSize)) {
            pages.insert(request.pasid, address + (next - extent.start),
                         {Mapping::Kind::Page, 0, next - next % PageSize,
                          request.write});
        }
        address += extent.length;
    }
}

void
DeviceCache::invalidate(Pasid pasid, VirtAddr first, VirtAddr last)
{
    ++invalidations;
    pages.invalidate(pasid, first, last);
}

} // namespace vbasim
