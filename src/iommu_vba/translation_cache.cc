// SPDX-License-Identifier: BSD-3-Clause

#include "iommu_vba/translation_cache.hh"

namespace vbasim
{

namespace
{

// In the user's half of an address space, a page's number has 35 bits.
constexpr unsigned LevelShift = 35;
constexpr unsigned PasidShift = LevelShift + 3;

vbasim_cached
kindOf(const Mapping &mapping)
{
    if (mapping.kind == Mapping::Kind::Table)
        return VBASIM_CACHED_TABLE;
    return mapping.kind == Mapping::Kind::Page ? VBASIM_CACHED_PAGE
                                               : VBASIM_CACHED_BLOCK;
}

} // namespace

// A cache of no entries still makes its policy, so that a bad one is refused.
TranslationCache::TranslationCache(Engine &engine, std::uint32_t capacity,
                                   const char *policyKey,
                                   const PartChoice &policy)
    : engine(engine), capacity(capacity), policyKey(policyKey),
      policy(Parts<ReplacementPolicy>::make(policyKey, policy,
                                            {1, std::max(capacity, 1U)}))
{}

std::size_t
TranslationCache::Hash::operator()(const Tag &tag) const noexcept
{
    return std::uint64_t{tag.process.pasid} << PasidShift ^ tag.page;
}

TranslationCache::Tag
TranslationCache::tagOf(AddressSpace process, VirtAddr address, unsigned level)
{
    return {process, std::uint64_t{level} << LevelShift |
                         address.raw() / spanOf(level)};
}

const Mapping *
TranslationCache::find(AddressSpace process, VirtAddr address, unsigned level)
{
    const auto found = byTag.find(tagOf(process, address, level));
    if (found == byTag.end())
        return nullptr;
    const Way &way = ways[found->second];
    policy->hit(way.entry);
    return &way.mapping;
}

void
TranslationCache::insert(AddressSpace process, VirtAddr address,
                         const Mapping &mapping)
{
    if (capacity == 0)
        return;
    const Tag tag = tagOf(process, address, mapping.level);
    const auto [slot, isNew] = byTag.try_emplace(tag);
    if (isNew)
        slot->second = takeEmptyWay();
    const std::uint64_t span = spanOf(mapping.level);
    Way &way = ways[slot->second];
    way = {tag,
           {0, slot->second, kindOf(mapping), process.pasid, process.vm,
            address.alignedDown(span).raw(), span},
           mapping};
    if (isNew)
        policy->fill(way.entry);
    else
        policy->hit(way.entry);
}

std::uint32_t
TranslationCache::takeEmptyWay()
{
    if (emptied.empty() && ways.size() < capacity) {
        ways.emplace_back();
        return ways.size() - 1;
    }
    if (emptied.empty()) {
        const std::uint32_t victim = policy->victim(0);
        if (victim >= capacity)
            engine.fail((std::string(policyKey) + ": the policy chose way " +
                         std::to_string(victim) + ", but the last is " +
                         std::to_string(capacity - 1))
                            .c_str());
        drop(ways[victim]);
    }
    const std::uint32_t way = emptied.back();
    emptied.pop_back();
    return way;
}

void
TranslationCache::drop(Way &way)
{
    policy->drop(way.entry);
    byTag.erase(way.tag);
    way.mapping = {};
    emptied.push_back(way.entry.way);
}

void
TranslationCache::invalidate(AddressSpace process, VirtAddr first,
                             VirtAddr last)
{
    for (Way &way : ways) {
        const VirtAddr start(way.entry.start);
        if (way.mapping.kind != Mapping::Kind::Absent &&
            way.tag.process == process && start <= last &&
            first < start + way.entry.length)
            drop(way);
    }
}

void
TranslationCache::clear()
{
    for (Way &way : ways) {
        if (way.mapping.kind != Mapping::Kind::Absent)
            drop(way);
    }
}

} // namespace vbasim
