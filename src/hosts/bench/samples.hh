// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "guest/abi/samples.h"
#include "model/units.hh"

namespace vbasim::bench
{

/// Writes VBA_STREAM_SAMPLES as a run goes, so that its length costs no
/// memory. Failures throw std::runtime_error.
class SampleFile
{
  public:
    explicit SampleFile(std::string path);

    void add(vba_sample_kind kind, std::uint64_t job, std::uint64_t value);
    void finish(const vba_samples &header);

  private:
    void drain();

    std::string path;
    std::ofstream file;
    std::vector<std::uint64_t> unwritten;
    bool overflowed = false;
};

} // namespace vbasim::bench
