// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <array>
#include <bitset>
#include <chrono>
#include <fstream>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "guest/abi/control.h"
#include "guest/abi/samples.h"
#include "model/pci_function.hh"

namespace vbasim
{

/// Whether a word of guest/abi/samples.h is a latency, and no detail of one.
inline bool
isLatency(std::uint64_t word)
{
    return word < vba_sample(VBA_SAMPLE_END, 0, 0) ||
           word >= vba_sample(VBA_SAMPLE_COMMAND, 0, 0);
}

/// Writes what a run produces into a directory, the same way on every host:
///
/// - stdout, stderr, samples and counters are the streams of tenant 0.
/// - stdout.N and so on are those of tenant N. Each is made at its first use.
/// - requests and requests.N have the samples again, among their details.
/// - marks.jsonl has each mark's time and statistics, as totals and by label.
/// - parameters has a line "KEY VALUE" for each parameter of a device.
/// - spans gets the spans of the measured regions, if the file exists.
/// - heartbeat grows while the guest makes progress.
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

    void append(unsigned tenant, vba_stream stream, std::string_view bytes);
    /// Adds a word to a tenant's samples. Their header may come later.
    void addSample(unsigned tenant, std::uint64_t word);
    /// The same for a request that ends now, with a word for that time.
    void addFreshSample(unsigned tenant, std::uint64_t word);
    std::string pathOf(unsigned tenant, vba_stream stream) const;
    std::string requestsOf(unsigned tenant) const;
    /// The argument is the guest's, and may have any value.
    void mark(vba_mark mark, std::uint64_t argument, Time now);
    void pulse();
    void flush();

  private:
    std::ofstream open(const std::string &name) const;
    std::ofstream &fileOf(unsigned tenant, vba_stream stream);
    void trackRegions(vba_mark mark, std::uint64_t argument);

    Engine &engine;
    std::string directory;
    std::map<std::pair<unsigned, vba_stream>, std::ofstream> streams;
    std::map<unsigned, std::ofstream> samples;
    std::map<unsigned, std::ofstream> requests;
    std::ofstream marks;
    std::ofstream parameters;
    std::ofstream heartbeat;
    std::ofstream spans;
    std::bitset<VBA_MAX_TENANTS> openRegions;
    std::array<Time, VBA_MAX_TENANTS> regionStarts{};
    std::vector<const PciFunction *> devices;
    std::chrono::nanoseconds nextPulse{};
};

} // namespace vbasim
