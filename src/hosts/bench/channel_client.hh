// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "hosts/bench/channel_driver.hh"
#include "hosts/bench/client.hh"

extern "C" {
#include "guest/shim/channel.h"
}

namespace vbasim::bench
{

/// Moneta-D: one channel for all threads, and the shim's handling of misses.
class ChannelClient final : public Client
{
  public:
    ChannelClient(Machine &machine, ChannelDriver &driver,
                  const workload &spec, bool interrupts, bool merges);

    Task<bool> transfer(std::uint64_t thread, struct access access,
                        std::uint64_t bytes) override;
    Task<> close() override;

  private:
    Task<> askKernel(std::uint64_t extent);
    Task<bool> execute(vba_moneta_command command, std::uint64_t extent,
                       std::uint64_t taken);

    ChannelDriver &driver;
    const workload spec;
    const bool interrupts;
    const bool checking;
    const ChannelDriver::Channel own;
    vba_owner owner;
    struct channel tags = {};
    /// Requests get their tags in the order in which they asked.
    Semaphore turn;
    Signal tagFreed;
    /// The extents that are in its map.
    std::vector<bool> known;
};

} // namespace vbasim::bench
