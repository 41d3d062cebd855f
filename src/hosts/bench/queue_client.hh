// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "hosts/bench/client.hh"
#include "hosts/bench/nvme_driver.hh"
#include "hosts/bench/process.hh"

namespace vbasim::bench
{

/// A bound queue for each thread: with the file's table for BypassD, or raw.
class QueueClient final : public Client
{
  public:
    QueueClient(NvmeDriver &driver, const workload &spec,
                std::uint64_t threads, bool raw);

    Task<bool> transfer(std::uint64_t thread, struct access access,
                        std::uint64_t bytes) override;
    Task<> close() override;

  private:
    struct Thread
    {
        QueuePair queue;
        DmaBuffer buffer;
    };

    Machine &machine;
    NvmeDriver &driver;
    Process process;
    std::uint64_t fileSize;
    bool raw;
    std::vector<Thread> threads;
};

} // namespace vbasim::bench
