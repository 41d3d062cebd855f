// SPDX-License-Identifier: BSD-3-Clause

#include "model/pcie_link.hh"

#include <algorithm>

namespace vbasim
{
namespace
{

/// Bytes per second: 8b/10b at 2.5 and 5 GT/s, then 128b/130b from 8 GT/s.
std::uint64_t
linkRate(const PcieConfig &config)
{
    if (config.generation <= 2)
        return 250'000'000 * config.generation * config.lanes;
    return (1'000'000'000ULL << (config.generation - 3)) * config.lanes * 128 /
           130;
}

} // namespace

PcieChannel::PcieChannel(Engine &engine, const PcieConfig &config,
                         Statistics &stats, const std::string &name)
    : engine(engine), config(config), bytesPerSecond(linkRate(config)),
      fullPacket(wireTime(config.maxPayload)),
      bytes(stats.addLabelled("pcie." + name + ".bytes", Unit::Bytes,
                              "Bytes on the wire, packet overhead included")),
      waitTime(stats.addLabelled("pcie." + name + ".wait_ps",
                                 Unit::Picoseconds,
                                 "Time that transfers waited for the wire"))
{}

std::uint64_t
PcieChannel::wireBytes(std::uint64_t payload) const
{
    const std::uint64_t packets = payload <= config.maxPayload
                                      ? 1
                                      : divideUp(payload, config.maxPayload);
    return payload + packets * config.packetOverhead;
}

Time
PcieChannel::wireTime(std::uint64_t payload) const
{
    return scaleUp(wireBytes(payload), Second, bytesPerSecond);
}

PcieChannel::Transit
PcieChannel::send(std::uint64_t payload, Account account)
{
    const Time duration = wireTime(payload);
    Time start = std::max(engine.now(), busyUntil);
    if (payload <= config.maxPayload) {
        start = std::max(engine.now(), lonePacketsUntil);
        if (busyUntil > start)
            start += (busyUntil - start) % fullPacket;
        lonePacketsUntil = start + duration;
    }
    busyUntil = std::max(busyUntil, start) + duration;
    bytes[account] += wireBytes(payload);
    waitTime[account] += start - engine.now();

    const Time flight = config.roundTrip / 2;
    return {start + duration, start + std::min(duration, fullPacket) + flight,
            start + duration + flight};
}

Until
PcieChannel::requestRead(std::uint64_t bytes, Account account)
{
    const Time first = send(0, account).lastArrival;
    for (std::uint64_t asked = config.maxReadRequest; asked < bytes;
         asked += config.maxReadRequest)
        send(0, account);
    return {engine, first};
}

} // namespace vbasim
