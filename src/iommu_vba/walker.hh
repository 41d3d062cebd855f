// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "iommu_vba/epochs.hh"
#include "iommu_vba/translation_cache.hh"
#include "model/config.hh"
#include "model/memory.hh"
#include "model/statistics.hh"
#include "model/waiting.hh"

namespace vbasim
{

enum class Timing
{
    Timed,
    /// Takes no time, no walker and no notice of the caches.
    Untimed,
};

/// Translates virtual ranges through a process's page tables in guest memory.
class Walker
{
  public:
    Walker(Engine &engine, MemoryPort &port, const IommuConfig &config,
           Statistics &stats);

    /// Fills in `result`, which must be empty. It and the request must last
    /// until the task ends.
    Task<> translate(const TranslationRequest &request, Timing timing,
                     Translation &result);

    PhysAddr pasidTable() const { return table; }

    void setPasidTable(PhysAddr address);
    void invalidate(AddressSpace process, VirtAddr first, VirtAddr last);

  private:
    /// A translation in progress.
    struct Walk
    {
        const TranslationRequest &request;
        Translation &result;
        bool timed;
        VirtAddr next; ///< the first byte not yet translated
        Spans::Id id;
        std::uint64_t epoch = 0;

        VirtAddr end() const { return request.range.end(); }

        bool unfinished() const { return result.ok() && next < end(); }

        void fail(vba_fault fault) { result = {fault, next}; }
    };

    bool takeFromIotlb(Walk &walk);
    Task<> descend(Walk &walk);
    Mapping lowestCachedTable(const Walk &walk);
    Task<Mapping> readRoot(Walk &walk);
    Task<> readLeaves(Walk &walk, Mapping leafTable);
    Task<> readEntries(Walk &walk, const char *step, PhysAddr address,
                       std::span<std::uint64_t> entries);
    Memory::Access readLine(const Walk &walk, PhysAddr address, Bytes entries);
    Task<> readFurtherLine(const Walk &walk, PhysAddr address, Bytes entries);
    void take(Walk &walk, const Mapping &leaf);
    void takeAndRemember(Walk &walk, const Mapping &leaf);
    void remember(const Walk &walk, VirtAddr address, const Mapping &mapping);

    bool usesIotlb(const Walk &walk) const;

    Engine &engine;
    Memory memory;
    IommuConfig config;
    PhysAddr table; ///< 0 until the driver gives one
    Semaphore walkers;
    TranslationCache iotlb;
    std::vector<TranslationCache> walkCaches; ///< for levels 1 and up
    Epochs epochs;

    LabelledCounter &iotlbHits;
    LabelledCounter &iotlbMisses;
    LabelledCounter &walks;
    LabelledCounter &walkCacheHits;
    LabelledCounter &walkReads;
    LabelledCounter &walkerWait;
};

} // namespace vbasim
