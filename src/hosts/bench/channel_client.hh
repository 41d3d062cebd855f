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
                  const ClientPlan &plan);

    Task<bool> transfer(std::uint64_t thread, struct access access,
                        std::uint64_t bytes) override;
    Task<> close() override;

  private:
    struct File
    {
        vba_owner owner;
        std::vector<bool> known; ///< the extents that are in its map
    };

    Task<> askKernel(std::uint64_t file, std::uint64_t extent);
    Task<bool> execute(vba_moneta_command command, std::uint64_t file,
                       std::uint64_t extent, std::uint64_t taken);

    ChannelDriver &driver;
    const ClientPlan plan;
    const bool checking;
    const ChannelDriver::Channel own;
    struct channel tags = {};
    /// Requests get their tags in the order in which they asked.
    Semaphore turn;
    Signal tagFreed;
    std::vector<File> files;
};

} // namespace vbasim::bench
