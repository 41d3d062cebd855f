// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <string>

#include "model/config.hh"
#include "model/statistics.hh"
#include "model/waiting.hh"

namespace vbasim
{

/// One direction of a PCIe link. Bursts of data take the wire in order of
/// arrival. A lone packet, such as a doorbell or an ATS message, waits only
/// for the packet that is on the wire, and delays the bursts that follow.
class PcieChannel
{
  public:
    struct Transit
    {
        Time sent;         ///< the last byte has left
        Time firstArrival; ///< the first packet is in
        Time lastArrival;
    };

    PcieChannel(Engine &engine, const PcieConfig &config, Statistics &stats,
                const std::string &name);

    /// Sends `payload` bytes, in as many packets as they need.
    Transit send(std::uint64_t payload, Account account);

    /// Sends, and waits for the arrival.
    Until carry(std::uint64_t payload, Account account)
    {
        return {engine, send(payload, account).lastArrival};
    }

    /// Sends the requests for a read, and waits for the first to arrive.
    Until requestRead(std::uint64_t bytes, Account account);

    Time wireTime(std::uint64_t payload) const;

  private:
    std::uint64_t wireBytes(std::uint64_t payload) const;

    Engine &engine;
    PcieConfig config;
    std::uint64_t bytesPerSecond;
    Time fullPacket;
    Time busyUntil = 0;
    Time lonePacketsUntil = 0;
    LabelledCounter &bytes;
    LabelledCounter &waitTime;
};

struct PcieLink
{
    PcieLink(Engine &engine, const PcieConfig &config, Statistics &stats)
        : config(config), toHost(engine, config, stats, "to_host"),
          toDevice(engine, config, stats, "to_device")
    {}

    const PcieConfig config;
    PcieChannel toHost;
    PcieChannel toDevice;
};

} // namespace vbasim
