// SPDX-License-Identifier: BSD-3-Clause

#include "iommu_vba/device_cache.hh"

#include <algorithm>

namespace vbasim
{

DeviceCache::DeviceCache(Engine &engine, const SsdConfig &config,
                         Statistics &stats)
    : entries(config.atcEntries),
      pages(engine, entries, "ssd.atc_policy", config.atcPolicy),
      hits(stats.addLabelled(
          "ssd.atc_hits", Unit::Count,
          "Buffer look-ups that the drive's own cache answered")),
      misses(stats.addLabelled("ssd.atc_misses", Unit::Count,
                               "Buffer look-ups that it passed to the IOMMU"))
{}

std::optional<Translation>
DeviceCache::find(const TranslationRequest &request)
{
    Translation answer;
    const VirtAddr end = request.range.end();
    for (VirtAddr next = request.range.start; next < end;) {
        const Mapping *const page =
            pages.find(request.domain.process, next, 0);
        if (page == nullptr || page->check(request) != VBA_FAULT_NONE) {
            ++misses[request.account];
            return std::nullopt;
        }
        const std::uint64_t length =
            std::min(end - next, toBoundary(next, PageSize));
        appendCoalesced(answer.memory,
                        {page->inMemory() + next % PageSize, length});
        next += length;
    }
    ++hits[request.account];
    return answer;
}

void
DeviceCache::fill(const TranslationRequest &request, const Translation &answer,
                  std::uint64_t askedInEpoch)
{
    if (askedInEpoch != epochs.of(request.domain.process))
        return;
    VirtAddr address = request.range.start;
    for (const Extent<PhysAddr> &extent : answer.memory) {
        for (PhysAddr next = extent.start; next < extent.end();
             next += toBoundary(next, PageSize)) {
            pages.insert(request.domain.process,
                         address + (next - extent.start),
                         {Mapping::Kind::Page, 0,
                          next.alignedDown(PageSize).raw(), request.write});
        }
        address += extent.length;
    }
}

void
DeviceCache::invalidate(AddressSpace process, VirtAddr first, VirtAddr last)
{
    epochs.advance(process);
    pages.invalidate(process, first, last);
}

} // namespace vbasim
