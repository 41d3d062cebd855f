// SPDX-License-Identifier: BSD-3-Clause

#include "iommu_vba/ats_port.hh"

#include <algorithm>

namespace vbasim
{
namespace
{

// Payloads. A request carries a PASID prefix and a length; a reply carries
// one (start, length) pair per extent, or one to say that it failed.
constexpr std::uint64_t RequestBytes = 8;
constexpr std::uint64_t ExtentBytes = 8;

} // namespace

AtsPort::Use::Use(AtsPort &port, AddressSpace process)
    : port(port), process(process), serial(port.nextSerial++)
{
    port.uses.push_back(*this);
}

AtsPort::AtsPort(Engine &engine, TranslationAgent &agent, PcieLink &link,
                 const SsdConfig &config, Statistics &stats)
    : engine(engine), agent(agent), link(link), driveAccount(stats.owner),
      cache(engine, config, stats), released(engine),
      blockTime(stats.addLabelled(
          "ssd.vba_round_trip_ps", Unit::Picoseconds,
          "Time from asking for a VBA to the answer, hidden or not"))
{
    agent.attach(*this);
}

Task<Translation>
AtsPort::blocks(Domain domain, Account account, Extent<Vba> range, bool write)
{
    const TranslationRequest request{domain,
                                     Space::Blocks,
                                     {inPageTables(range.start), range.length},
                                     write,
                                     account};
    const Time asked = engine.now();
    const Time pinned = agent.config.translationLatency;
    Translation result;
    if (pinned == Modelled) {
        co_await roundTrip(request, result);
    } else {
        co_await agent.translate(request, Timing::Untimed, result);
        co_await delay(engine, pinned);
    }
    blockTime[account] += engine.now() - asked;
    co_return result;
}

Task<Translation>
AtsPort::buffer(Domain domain, Account account, Extent<VirtAddr> range,
                bool write)
{
    const TranslationRequest request{domain, Space::Memory, range, write,
                                     account};
    const bool cacheable = cache.exists() &&
                           domain.process.pasid < agent.config.pasids &&
                           isUserRange(range);
    if (cacheable) {
        if (std::optional<Translation> hit = cache.find(request))
            co_return std::move(*hit);
    }
    const std::uint64_t epoch = cache.epoch(domain.process);
    Translation result;
    co_await roundTrip(request, result);
    if (cacheable)
        cache.fill(request, result, epoch);
    co_return result;
}

Task<Translation>
AtsPort::readInTransit(Domain domain, Account account, Extent<VirtAddr> range)
{
    const TranslationRequest request{domain, Space::Memory, range, false,
                                     account};
    Translation result;
    co_await agent.translate(request, Timing::Timed, result);
    co_return result;
}

Task<>
AtsPort::roundTrip(const TranslationRequest &request, Translation &result)
{
    co_await link.toHost.carry(RequestBytes, request.account);
    co_await agent.translate(request, Timing::Timed, result);
    co_await link.toDevice.carry(
        ExtentBytes * std::max<std::size_t>(1, result.extentCount()),
        request.account);
}

Task<>
AtsPort::invalidate(AddressSpace process, VirtAddr first, VirtAddr last)
{
    const Account account =
        engine.accounts.ofPasid(driveAccount, process.pasid);
    co_await link.toDevice.carry(RequestBytes, account);
    cache.invalidate(process, first, last);
    const std::uint64_t arrival = nextSerial;
    while (inUse(process, arrival))
        co_await released.wait();
    co_await link.toHost.carry(0, account);
}

bool
AtsPort::inUse(AddressSpace process, std::uint64_t before) const
{
    return std::any_of(uses.begin(), uses.end(), [&](const Use &use) {
        return use.process == process && use.serial < before;
    });
}

} // namespace vbasim
