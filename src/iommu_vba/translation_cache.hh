// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <unordered_map>
#include <vector>

#include "iommu_vba/mapping.hh"
#include "iommu_vba/replacement_policy.hh"
#include "model/engine.hh"

namespace vbasim
{

/// A fully associative cache of mappings. Its policy chooses what to evict.
class TranslationCache
{
  public:
    /// `policyKey` is the parameter that chose `policy`, for messages.
    TranslationCache(Engine &engine, std::uint32_t capacity,
                     const char *policyKey, const PartChoice &policy);

    /// Returns null on a miss. The mapping lasts until the cache next changes.
    const Mapping *find(AddressSpace process, VirtAddr address,
                        unsigned level);
    void insert(AddressSpace process, VirtAddr address,
                const Mapping &mapping);

    /// Drops the process's entries that cover any byte from `first` to `last`.
    void invalidate(AddressSpace process, VirtAddr first, VirtAddr last);
    void clear();

  private:
    struct Tag
    {
        AddressSpace process;
        std::uint64_t page; ///< its number, and above that its level

        bool operator==(const Tag &) const = default;
    };

    struct Hash
    {
        std::size_t operator()(const Tag &tag) const noexcept;
    };

    struct Way
    {
        Tag tag;
        ReplacementPolicy::Entry entry;
        Mapping mapping; ///< absent if the way is empty
    };

    static Tag tagOf(AddressSpace process, VirtAddr address, unsigned level);
    std::uint32_t takeEmptyWay();
    void drop(Way &way);

    Engine &engine;
    const std::uint32_t capacity;
    const char *const policyKey;
    std::unique_ptr<ReplacementPolicy> policy;
    std::vector<Way> ways; ///< those that have ever been used
    std::vector<std::uint32_t> emptied;
    std::unordered_map<Tag, std::uint32_t, Hash, std::equal_to<>,
                       RecyclingAllocator<std::pair<const Tag, std::uint32_t>>>
        byTag;
};

} // namespace vbasim
