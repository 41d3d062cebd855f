// SPDX-License-Identifier: BSD-3-Clause

#include "iommu_vba/translation_cache.hh"

namespace vbasim
{
namespace
{

/// A page number has 35 bits and a level 3, which leaves 26 for the PASID.
std::uint64_t
keyOf(Pasid pasid, VirtAddr address, unsigned level)
{
    return std::uint64_t{pasid} << 38 | std::uint64_t{level} << 35 |
           address / spanOf(level);
}

} // namespace

std::optional<Mapping>
TranslationCache::find(Pasid pasid, VirtAddr address, unsigned level)
{
    const auto found = byKey.find(keyOf(pasid, address, level));
    if (found == byKey.end())
        return std::nullopt;
    byAge.splice(byAge.begin(), byAge, found->second);
    return found->second->mapping;
}

void
TranslationCache::insert(Pasid pasid, VirtAddr address, const Mapping &mapping)
{
    const std::uint64_t key = keyOf(pasid, address, mapping.level);
    byAge.push_front(
        {key, pasid, address - address % spanOf(mapping.level), mapping});
    const auto [slot, added] = byKey.try_emplace(key, byAge.begin());
    if (!added) {
        byAge.erase(slot->second);
        slot->second = byAge.begin();
    }
    if (byAge.size() > capacity) {
        byKey.erase(byAge.back().key);
        byAge.pop_back();
    }
}

void
TranslationCache::invalidate(Pasid pasid, VirtAddr first, VirtAddr last)
{
    byAge.remove_if([&](const Entry &entry) {
        const bool stale = entry.pasid == pasid && entry.start <= last &&
                           first < entry.start + spanOf(entry.mapping.level);
        if (stale)
            byKey.erase(entry.key);
        return stale;
    });
}

void
TranslationCache::clear()
{
    byKey.clear();
    byAge.clear();
}

} // namespace vbasim
