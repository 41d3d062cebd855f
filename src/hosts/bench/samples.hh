// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "hosts/common/recorder.hh"
#include "model/units.hh"

namespace vbasim::bench
{

/// Writes a tenant's samples and requests as a run goes, so that its length
/// costs no memory. Failures throw std::runtime_error.
class SampleFile
{
  public:
    SampleFile(const Recorder &recorder, unsigned tenant);

    void add(vba_sample_kind kind, std::uint64_t job, std::uint64_t value);
    void finish(const vba_samples &header);

  private:
    void drain();

    std::string path;
    std::ofstream file;
    std::ofstream requests;
    std::vector<std::uint64_t> unwritten;
    bool overflowed = false;
};

} // namespace vbasim::bench
