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
      blockRequests(
          stats.addLabelled("iommu.vba_translations", Unit::Count,
                            "Requests to translate a range of VBAs")),
      memoryRequests(
          stats.addLabelled("iommu.buffer_translations", Unit::Count,
                            "Requests to translate a buffer or PRP list")),
      faultCount(
          stats.addLabelled("iommu.faults", Unit::Count, "Requests refused")),
      invalidations(stats.addLabelled("iommu.invalidations", Unit::Count,
                                      "Invalidations begun")),
      tasks(engine)
{}

Task<>
TranslationAgent::translate(const TranslationRequest &request, Timing timing,
                            Translation &result)
{
    const bool blocks = request.space == Space::Blocks;
    ++(blocks ? blockRequests : memoryRequests)[request.account];
    co_await walker.translate(request, timing, result);
    if (!result.ok()) {
        ++faultCount[request.account];
        faults.add(request, result);
    }
    engine.trace(
        Topic::Ats,
        "PASID %u %s %s %#" PRIx64 "+%" PRIu64 ": %zu extents, fault %d",
        request.domain.process.pasid, request.write ? "write" : "read",
        blocks ? "blocks" : "memory", request.range.start.raw(),
        request.range.length, result.extentCount(), result.fault);
}

void
TranslationAgent::invalidate(AddressSpace process, VirtAddr first,
                             VirtAddr last, std::uint64_t &unfinished)
{
    engine.trace(Topic::Ats, "PASID %u invalidate %#" PRIx64 " to %#" PRIx64,
                 process.pasid, first.raw(), last.raw());
    ++invalidations[engine.accounts.ofPasid(Account::Nobody, process.pasid)];
    walker.invalidate(process, first, last);
    tasks.spawn(invalidateClients(process, first, last, unfinished));
}

Task<>
TranslationAgent::invalidateClients(AddressSpace process, VirtAddr first,
                                    VirtAddr last, std::uint64_t &unfinished)
{
    ++unfinished;
    Scratch<Task<>> replies;
    for (Client &client : clients)
        replies.push_back(client.invalidate(process, first, last));
    for (const Task<> &reply : replies)
        co_await reply;
    --unfinished;
}

} // namespace vbasim
