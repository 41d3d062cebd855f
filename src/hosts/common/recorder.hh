// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <array>
#include <chrono>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "guest/abi/control.h"
#include "model/pci_function.hh"

namespace vbasim
{

/// Writes what a run produces into a directory, the same way on every host:
///
///   stdout, stderr, samples, counters   the guest's streams
///   marks.jsonl                         each mark's time and statistics
///   parameters                          a line "KEY VALUE" for each device's
///   spans                               if it exists, the measured region's
///   heartbeat                           grows while the guest makes progress
///
/// Failures throw std::runtime_error.
class Recorder
{
  public:
    Recorder(Engine &engine, std::string directory);
    ~Recorder() { engine.spans.writeTo(nullptr); }
    Recorder(const Recorder &) = delete;
    Recorder &operator=(const Recorder &) = delete;

    /// Records a device's statistics, and counts writes to it as progress.
    /// Devices of one kind have their statistics added up.
    void watch(PciFunction &device);

    void append(vba_stream stream, std::string_view bytes);
    void mark(vba_mark mark, std::uint64_t argument, Time now);
    void pulse();
    void flush();

  private:
    std::ofstream open(const char *name) const;

    Engine &engine;
    std::string directory;
    std::array<std::ofstream, VBA_STREAM_COUNT> streams;
    std::ofstream marks;
    std::ofstream parameters;
    std::ofstream heartbeat;
    std::ofstream spans;
    std::vector<const PciFunction *> devices;
    std::chrono::nanoseconds nextPulse{};
};

} // namespace vbasim
