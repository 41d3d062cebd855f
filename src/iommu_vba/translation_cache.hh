// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <list>
#include <optional>
#include <unordered_map>

#include "iommu_vba/mapping.hh"

namespace vbasim
{

/// A fully associative cache of mappings that evicts the least recently used.
class TranslationCache
{
  public:
    explicit TranslationCache(std::uint64_t capacity) : capacity(capacity) {}

    std::optional<Mapping> find(Pasid pasid, VirtAddr address, unsigned level);
    void insert(Pasid pasid, VirtAddr address, const Mapping &mapping);

    /// Drops the PASID's entries that cover any byte from `first` to `last`.
    void invalidate(Pasid pasid, VirtAddr first, VirtAddr last);

    void clear();

  private:
    struct Entry
    {
        std::uint64_t key;
        Pasid pasid;
        VirtAddr start;
        Mapping mapping;
    };

    using Entries = std::list<Entry, RecyclingAllocator<Entry>>;

    std::uint64_t capacity;
    Entries byAge; ///< newest first
    std::unordered_map<
        std::uint64_t, Entries::iterator, std::hash<std::uint64_t>,
        std::equal_to<>,
        RecyclingAllocator<std::pair<const std::uint64_t, Entries::iterator>>>
        byKey;
};

} // namespace vbasim
