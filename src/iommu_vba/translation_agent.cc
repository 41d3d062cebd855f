// SPDX-License-Identifier: BSD-3-Clause

#include "iommu_vba/translation_agent.hh"

#include <cinttypes>

namespace vbasim
{

TranslationAgent::TranslationAgent(Engine &engine, MemoryPort &port,
                                   const IommuConfig &config,
                                   Statistics &stats)
    : config(config), walker(engine, port, config, stats),
      faults(config.faultRecords), engine(engine),
      blockRequests(stats.add("iommu.vba_translations", Unit::Count,
                              "Requests to translate a range of VBAs")),
      memoryRequests(stats.add("iommu.buffer_translations", Unit::Count,
                               "Requests to translate a buffer or PRP list")),
      faultCount(stats.add("iommu.faults", Unit::Count, "Requests refused")),
      invalidations(stats.add("iommu.invalidations", Unit::Count,
                              "Invalidations begun")),
      tasks(engine)
{}

Task<Translation>
TranslationAgent::translate(TranslationRequest request, Timing timing)
{
    const bool blocks = request.space == Space::Blocks;
    ++(blocks ? blockRequests : memoryRequests);
    Translation result = co_await walker.translate(request, timing);
    if (!result.ok()) {
        ++faultCount;
        faults.add(request, result);
    }
    engine.trace(Topic::Ats,
                 "PASID %u %s %s %#" PRIx64 "+%" PRIu64
                 ": %zu extents, fault %d",
                 request.pasid, request.write ? "write" : "read",
                 blocks ? "blocks" : "memory", request.address, request.length,
                 result.extents.size(), result.fault);
    co_return result;
}

void
TranslationAgent::invalidate(Pasid pasid, VirtAddr first, VirtAddr last)
{
    engine.trace(Topic::Ats, "PASID %u invalidate %#" PRIx64 " to %#" PRIx64,
                 pasid, first, last);
    ++invalidations;
    walker.invalidate(pasid, first, last);
    tasks.spawn(invalidateClients(pasid, first, last));
}

Task<>
TranslationAgent::invalidateClients(Pasid pasid, VirtAddr first, VirtAddr last)
{
    ++unfinished;
    Scratch<Task<>> replies;
    for (Client &client : clients)
        replies.push_back(client.invalidate(pasid, first, last));
    for (const Task<> &reply : replies)
        co_await reply;
    --unfinished;
}

} // namespace vbasim
