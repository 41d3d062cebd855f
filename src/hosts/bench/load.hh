// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <memory>
#include <optional>

#include "hosts/bench/channel_driver.hh"
#include "hosts/bench/client.hh"
#include "hosts/bench/nvme_driver.hh"
#include "hosts/bench/samples.hh"

namespace vbasim::bench
{

/// What a guest's shim would be told.
struct Software
{
    bool channels = false; ///< Moneta-D, and not BypassD
    bool raw = false;      ///< LBAs, and not VBAs
    bool interrupts = false;
    bool merges = false;
};

/// The load generator's workload with no time spent in software: a job submits
/// at the instant that a request of its completes.
class Load
{
  public:
    struct Outcome
    {
        std::uint64_t ended = 0;
        Time lastEnd = 0;
        std::uint64_t changes = 0;
    };

    Load(Drive &drive, const workload &spec, Software software);

    // These throw if a request fails.

    /// Has each process read from every extent.
    void prime();
    /// Has every job issue that many requests.
    Outcome run(std::uint64_t requests, SampleFile *samples = nullptr);

  private:
    struct Job
    {
        Client &client;
        std::uint64_t thread;
        pattern accesses;
        std::uint64_t remaining = 0;
    };

    Client &addClient(std::uint64_t threads);
    void finish(const std::vector<Task<bool>> &tasks);
    Task<bool> readEachExtent(Client &client);
    Task<bool> keepOneInFlight(Job &job, Outcome &outcome,
                               SampleFile *samples);
    Task<bool> changePermissions(Outcome &outcome, std::uint64_t requests);

    Machine &machine;
    const workload spec;
    const Software software;
    std::optional<NvmeDriver> queues;
    std::optional<ChannelDriver> channels;
    std::vector<std::unique_ptr<Client>> clients;
    std::vector<Job> jobs;
    Client *visitor = nullptr;
};

} // namespace vbasim::bench
