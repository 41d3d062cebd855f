// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "guest/abi/control.h"
#include "model/units.hh"

namespace vbasim::bench
{

/// Writes VBA_STREAM_SAMPLES as a run goes, so that its length costs no
/// memory. Failures throw std::runtime_error.
class SampleFile
{
  public:
    SampleFile(std::string path, std::uint64_t jobs, std::uint64_t perJob);

    void add(std::uint64_t job, Time latency);
    void finish(const vba_samples &header);

  private:
    struct Job
    {
        std::uint64_t offset;
        std::vector<Time> unwritten{};
    };

    void drain(Job &job);
    void write(std::uint64_t offset, const void *data, std::size_t size);

    std::string path;
    std::ofstream file;
    std::vector<Job> jobs;
};

} // namespace vbasim::bench
