// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/common/recorder.hh"

#include <ctime>
#include <filesystem>
#include <map>
#include <stdexcept>

namespace vbasim
{
namespace
{

constexpr std::array<const char *, VBA_MARK_COUNT> MarkNames{
    "booted", "timed", "begin", "end", "exit", "failed"};
constexpr std::chrono::milliseconds PulsePeriod{200};

} // namespace

Recorder::Recorder(Engine &engine, std::string directory)
    : engine(engine),
      directory(std::move(directory)), streams{open("stdout"), open("stderr"),
                                               open("samples"),
                                               open("counters")},
      marks(open("marks.jsonl")), parameters(open("parameters")),
      heartbeat(open("heartbeat"))
{
    if (std::filesystem::exists(this->directory + "/spans"))
        spans = open("spans");
}

std::ofstream
Recorder::open(const char *name) const
{
    std::ofstream file(directory + "/" + name, std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot create " + directory + "/" + name);
    return file;
}

void
Recorder::watch(PciFunction &device)
{
    devices.push_back(&device);
    for (const auto &[key, value] : device.parameters())
        parameters << key << ' ' << value << '\n';
    device.observeWrites([this] { pulse(); });
}

void
Recorder::append(vba_stream stream, std::string_view bytes)
{
    streams.at(stream) << bytes;
}

void
Recorder::mark(vba_mark mark, std::uint64_t argument, Time now)
{
    engine.spans.writeTo(mark == VBA_MARK_BEGIN && spans.is_open() ? &spans
                                                                   : nullptr);
    std::map<std::string, Counter> totals;
    for (const PciFunction *device : devices) {
        for (const Statistic &statistic : device->statistics().all())
            totals[statistic.name] += statistic.value;
    }
    marks << R"({"mark": ")" << MarkNames.at(mark) << R"(", "argument": )"
          << argument << R"(, "time_ps": )" << now << R"(, "stats": {)";
    const char *separator = "";
    for (const auto &[name, value] : totals) {
        marks << separator << '"' << name << "\": " << value;
        separator = ", ";
    }
    marks << "}}\n";
    flush();
}

void
Recorder::pulse()
{
    // This runs at every doorbell, and the exact clock is slower to read.
    timespec coarse{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &coarse);
    const auto now = std::chrono::seconds(coarse.tv_sec) +
                     std::chrono::nanoseconds(coarse.tv_nsec);
    if (now < nextPulse)
        return;
    nextPulse = now + PulsePeriod;
    heartbeat << '.' << std::flush;
    flush();
}

void
Recorder::flush()
{
    // The marks go last: a run that shows its exit has lost nothing.
    bool written = parameters.flush() && (!spans.is_open() || spans.flush());
    for (std::ofstream &stream : streams)
        written = written && stream.flush();
    if (!written || !marks.flush())
        throw std::runtime_error("cannot write to " + directory);
}

} // namespace vbasim
