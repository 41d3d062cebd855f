// SPDX-License-Identifier: BSD-3-Clause

#include "iommu_vba/walker.hh"

#include <algorithm>
#include <array>
#include <cinttypes>

namespace vbasim
{
namespace
{

constexpr std::uint64_t EntrySize = 8;
constexpr std::uint64_t LineSize = 64;
constexpr std::uint64_t EntriesPerLine = LineSize / EntrySize;
constexpr unsigned PageLevels = 3;
constexpr std::array<const char *, 3> UpperEntries{"PDE", "PDPTE", "PML4E"};

std::uint64_t
indexAt(VirtAddr address, unsigned level)
{
    return address.raw() / spanOf(level) % EntriesPerTable;
}

} // namespace

Walker::Walker(Engine &engine, MemoryPort &port, const IommuConfig &config,
               Statistics &stats)
    : engine(engine), memory(engine, port), config(config),
      walkers(engine, config.walkers),
      iotlb(engine, config.iotlbEntries, "iommu.iotlb_policy",
            config.iotlbPolicy),
      iotlbHits(stats.addLabelled("iommu.iotlb_hits", Unit::Count,
                                  "Pages and blocks found in the IOTLB")),
      iotlbMisses(stats.addLabelled("iommu.iotlb_misses", Unit::Count,
                                    "IOTLB look-ups that led to a walk")),
      walks(stats.addLabelled("iommu.walks", Unit::Count,
                              "Timed descents of a page table")),
      walkCacheHits(stats.addLabelled("iommu.pde_cache_hits", Unit::Count,
                                      "Walks that began at the leaf table")),
      walkReads(
          stats.addLabelled("iommu.walk_reads", Unit::Count,
                            "Timed memory reads, each within a cache line")),
      walkerWait(stats.addLabelled("iommu.walker_wait_ps", Unit::Picoseconds,
                                   "Time that requests waited for a walker"))
{
    for (unsigned level = 1; level <= PasidLevel; ++level)
        walkCaches.emplace_back(engine, config.walkCacheEntries,
                                "iommu.walk_cache_policy",
                                config.walkCachePolicy);
}

Task<>
Walker::translate(const TranslationRequest &request, Timing timing,
                  Translation &result)
{
    Walk walk{request, result, timing == Timing::Timed, request.range.start,
              engine.spans.newActivity()};
    const Time arrived = engine.now();
    if (walk.timed)
        co_await delay(engine, config.lookupLatency);
    engine.spans.add(walk.id, arrived, engine.now(), "look-up");
    // The one PASID table is that of the machine itself.
    const AddressSpace process = request.domain.process;
    if (table == PhysAddr() || process.vm != NoVm ||
        process.pasid >= config.pasids)
        walk.fail(VBA_FAULT_PASID);
    else if (!isUserRange(request.range))
        walk.fail(VBA_FAULT_UNMAPPED);

    bool hasWalker = false;
    while (walk.unfinished()) {
        if (takeFromIotlb(walk))
            continue;
        if (walk.timed && !hasWalker) {
            const Time asked = engine.now();
            co_await walkers.acquire();
            walkerWait[request.account] += engine.now() - asked;
            engine.spans.add(walk.id, asked, engine.now(),
                             "wait for a walker");
            hasWalker = true;
        }
        co_await descend(walk);
    }
    if (hasWalker)
        walkers.release();
    if (walk.timed && engine.spans.writing())
        engine.spans.add(walk.id, arrived, engine.now(),
                         request.space == Space::Blocks ? "VBA" : "buffer",
                         {{"pasid", process.pasid},
                          {"address", request.range.start.raw()},
                          {"bytes", request.range.length},
                          {"fault", walk.result.fault}});
}

bool
Walker::usesIotlb(const Walk &walk) const
{
    return walk.timed &&
           (walk.request.space == Space::Memory || config.cacheFtes != 0);
}

// Linux grants rights without invalidating, so a cached entry that would
// refuse the request counts as a miss, here and in the walk caches.
bool
Walker::takeFromIotlb(Walk &walk)
{
    if (!usesIotlb(walk))
        return false;
    for (unsigned level = 0; level < PageLevels; ++level) {
        const Mapping *const leaf =
            iotlb.find(walk.request.domain.process, walk.next, level);
        if (leaf != nullptr && leaf->check(walk.request) == VBA_FAULT_NONE) {
            ++iotlbHits[walk.request.account];
            take(walk, *leaf);
            return true;
        }
    }
    ++iotlbMisses[walk.request.account];
    return false;
}

/// Translates from walk.next to the end of the page or leaf table it lies in.
Task<>
Walker::descend(Walk &walk)
{
    walk.epoch = epochs.of(walk.request.domain.process);
    Mapping at = lowestCachedTable(walk);
    if (at.kind != Mapping::Kind::Table)
        at = co_await readRoot(walk);
    while (walk.result.ok() && at.kind == Mapping::Kind::Table &&
           at.level > 1) {
        std::uint64_t entry = 0;
        co_await readEntries(walk, UpperEntries.at(at.level - 2),
                             at.inMemory() +
                                 indexAt(walk.next, at.level - 1) * EntrySize,
                             std::span(&entry, 1));
        at = at.child(entry);
        if (at.kind == Mapping::Kind::Table)
            remember(walk, walk.next, at);
    }
    if (!walk.result.ok())
        co_return;
    if (at.kind == Mapping::Kind::Table)
        co_await readLeaves(walk, at);
    else
        takeAndRemember(walk, at);
}

/// The table nearest to the leaf that the walk caches know, or an absent
/// mapping if they know none.
Mapping
Walker::lowestCachedTable(const Walk &walk)
{
    if (!walk.timed)
        return {};
    ++walks[walk.request.account];
    for (unsigned level = 1; level <= PasidLevel; ++level) {
        const Mapping *const cached = walkCaches[level - 1].find(
            walk.request.domain.process, walk.next, level);
        if (cached != nullptr && (cached->writable || !walk.request.write)) {
            walkCacheHits[walk.request.account] += level == 1 ? 1 : 0;
            return *cached;
        }
    }
    return {};
}

Task<Mapping>
Walker::readRoot(Walk &walk)
{
    std::uint64_t entry = 0;
    co_await readEntries(walk, "PASID entry",
                         table + walk.request.domain.process.pasid * EntrySize,
                         std::span(&entry, 1));
    const Mapping root = Mapping::fromPasidEntry(entry);
    if (root.kind == Mapping::Kind::Table)
        remember(walk, walk.next, root);
    else
        walk.fail(VBA_FAULT_PASID);
    co_return root;
}

Task<>
Walker::readLeaves(Walk &walk, Mapping leafTable)
{
    const VirtAddr stop =
        std::min(walk.end(), walk.next + toBoundary(walk.next, spanOf(1)));
    const std::uint64_t last = indexAt(stop - 1, 0);
    Scratch<std::uint64_t> entries;
    while (walk.result.ok() && walk.next < stop) {
        const std::uint64_t first = indexAt(walk.next, 0);
        const std::uint64_t reach =
            config.parallelLeafReads * EntriesPerLine - first % EntriesPerLine;
        entries.assign(std::min(reach, last - first + 1), 0);
        co_await readEntries(
            walk, walk.request.space == Space::Blocks ? "FTE" : "PTE",
            leafTable.inMemory() + first * EntrySize, entries);
        for (const std::uint64_t entry : entries) {
            if (walk.result.ok())
                takeAndRemember(walk, leafTable.child(entry));
        }
    }
}

/// Reads adjacent entries, all their cache lines at once.
Task<>
Walker::readEntries(Walk &walk, const char *step, PhysAddr address,
                    std::span<std::uint64_t> entries)
{
    Bytes rest = std::as_writable_bytes(entries);
    if (!memory.isRam(address, rest.size())) {
        walk.fail(VBA_FAULT_NOT_MEMORY);
        co_return;
    }
    if (!walk.timed) {
        memory.peek(address, rest);
        co_return;
    }

    const Time begun = engine.now();
    const std::size_t size =
        std::min(rest.size(), toBoundary(address, LineSize));
    Memory::Access first = readLine(walk, address, rest.first(size));
    Scratch<Task<>> others;
    for (std::size_t done = size; done < rest.size(); done += LineSize)
        others.push_back(readFurtherLine(
            walk, address + done,
            rest.subspan(done, std::min(rest.size() - done, LineSize))));
    co_await first;
    for (const Task<> &other : others)
        co_await other;
    engine.spans.add(walk.id, begun, engine.now(), step);
}

Memory::Access
Walker::readLine(const Walk &walk, PhysAddr address, Bytes entries)
{
    engine.trace(Topic::Walk,
                 "PASID %u address %#" PRIx64
                 ": read %zu entries at %#" PRIx64,
                 walk.request.domain.process.pasid, walk.next.raw(),
                 entries.size() / EntrySize, address.raw());
    ++walkReads[walk.request.account];
    return memory.read(address, entries);
}

/// Wraps readLine() in a task, because a Memory::Access cannot be moved into a
/// list.
Task<>
Walker::readFurtherLine(const Walk &walk, PhysAddr address, Bytes entries)
{
    co_await readLine(walk, address, entries);
}

void
Walker::take(Walk &walk, const Mapping &leaf)
{
    const std::uint64_t span = spanOf(leaf.level);
    const std::uint64_t offset = walk.next % span;
    const std::uint64_t length =
        std::min(walk.end() - walk.next, span - offset);
    if (const vba_fault fault = leaf.check(walk.request);
        fault != VBA_FAULT_NONE)
        return walk.fail(fault);
    if (leaf.kind == Mapping::Kind::Block)
        appendCoalesced(walk.result.blocks, {leaf.onDrive() + offset, length});
    else if (memory.isRam(leaf.inMemory() + offset, length))
        appendCoalesced(walk.result.memory,
                        {leaf.inMemory() + offset, length});
    else
        return walk.fail(VBA_FAULT_NOT_MEMORY);
    walk.next += length;
}

void
Walker::takeAndRemember(Walk &walk, const Mapping &leaf)
{
    const VirtAddr address = walk.next;
    take(walk, leaf);
    if (walk.result.ok() && usesIotlb(walk))
        remember(walk, address, leaf);
}

void
Walker::remember(const Walk &walk, VirtAddr address, const Mapping &mapping)
{
    if (!walk.timed || walk.epoch != epochs.of(walk.request.domain.process))
        return;
    TranslationCache &cache = mapping.kind == Mapping::Kind::Table
                                  ? walkCaches[mapping.level - 1]
                                  : iotlb;
    cache.insert(walk.request.domain.process, address, mapping);
}

void
Walker::setPasidTable(PhysAddr address)
{
    table = address;
    epochs.advanceAll();
    iotlb.clear();
    for (TranslationCache &cache : walkCaches)
        cache.clear();
}

void
Walker::invalidate(AddressSpace process, VirtAddr first, VirtAddr last)
{
    epochs.advance(process);
    iotlb.invalidate(process, first, last);
    for (TranslationCache &cache : walkCaches)
        cache.invalidate(process, first, last);
}

} // namespace vbasim
