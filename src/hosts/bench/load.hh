// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "hosts/bench/nvme_driver.hh"
#include "hosts/bench/process.hh"
#include "workloads/pattern.h"

namespace vbasim::bench
{

/// The load generator's workload on the bypassd path, with no time spent in
/// software: a job submits at the instant that its last request completes.
class Load
{
  public:
    Load(Machine &machine, const workload &spec, std::uint64_t extents);

    /// Has every job issue that many requests. Returns their latencies.
    std::vector<Time> run(std::uint64_t requests);

  private:
    struct Job
    {
        QueuePair queue;
        DmaBuffer buffer;
        pattern accesses;
        std::uint64_t remaining = 0;
        Time submitted = Never;
    };

    void submitNext(Job &job);

    Machine &machine;
    workload spec;
    NvmeDriver driver;
    Process process;
    std::vector<Job> jobs;
};

} // namespace vbasim::bench
