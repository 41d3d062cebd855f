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

AtsPort::Use::Use(AtsPort &port, Pasid pasid)
    : port(port), pasid(pasid), serial(port.nextSerial++)
{
    port.uses.push_back(*this);
}

AtsPort::AtsPort(Engine &engine, TranslationAgent &agent, PcieLink &link,
                 std::uint16_t device, std::uint64_t cacheEntries,
                 Statistics &stats)
    : engine(engine), agent(agent), link(link), device(device),
      cache(cacheEntries, stats), released(engine),
      blockTime(
          stats.add("ssd.vba_round_trip_ps", Unit::Picoseconds,
                    "Time from asking for a VBA to the answer, hidden or not"))
{
    agent.attach(*this);
}

Task<Translation>
AtsPort::blocks(Pasid pasid, Extent range, bool write)
{
    const TranslationRequest request{device,      pasid,        Space::Blocks,
                                     range.start, range.length, write};
    const Time asked = engine.now();
    const Time pinned = agent.config.translationLatency;
    Translation result;
    if (pinned == Modelled) {
        result = co_await roundTrip(request);
    } else {
        result = co_await agent.translate(request, Timing::Untimed);
        co_await delay(engine, pinned);
    }
    blockTime += engine.now() - asked;
    co_return result;
}

Task<Translation>
AtsPort::buffer(Pasid pasid, Extent range, bool write)
{
    const TranslationRequest request{device,      pasid,        Space::Memory,
                                     range.start, range.length, write};
    const bool cacheable =
        cache.exists() && pasid < agent.config.pasids && isUserRange(range);
    if (cacheable) {
        if (std::optional<Translation> hit = cache.find(request))
            co_return std::move(*hit);
    }
    const std::uint64_t epoch = cache.epoch();
    Translation result = co_await roundTrip(request);
    if (cacheable)
        cache.fill(request, result, epoch);
    co_return result;
}

Task<Translation>
AtsPort::readInTransit(Pasid pasid, Extent range)
{
    return agent.translate(
        {device, pasid, Space::Memory, range.start, range.length, false},
        Timing::Timed);
}

Task<Translation>
AtsPort::roundTrip(TranslationRequest request)
{
    co_await link.toHost.carry(RequestBytes);
    Translation result = co_await agent.translate(request, Timing::Timed);
    co_await link.toDevice.carry(
        ExtentBytes * std::max<std::size_t>(1, result.extents.size()));
    co_return result;
}

Task<>
AtsPort::invalidate(Pasid pasid, VirtAddr first, VirtAddr last)
{
    co_await link.toDevice.carry(RequestBytes);
    cache.invalidate(pasid, first, last);
    const std::uint64_t arrival = nextSerial;
    while (inUse(pasid, arrival))
        co_await released.wait();
    co_await link.toHost.carry(0);
}

bool
AtsPort::inUse(Pasid pasid, std::uint64_t before) const
{
    return std::any_of(uses.begin(), uses.end(), [&](const Use &use) {
        return use.pasid == pasid && use.serial < before;
    });
}

} // namespace vbasim
