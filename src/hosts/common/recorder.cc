// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/common/recorder.hh"

#include <array>
#include <ctime>
#include <filesystem>

#include <stdexcept>
#include <utility>

namespace vbasim
{
namespace
{

constexpr std::array<const char *, VBA_MARK_COUNT> MarkNames{
    "booted", "timed", "begin", "end", "exit", "failed"};
constexpr std::array<const char *, VBA_STREAM_COUNT> StreamNames{
    "stdout", "stderr", "samples", "counters"};
constexpr const char *Requests = "requests";
constexpr std::chrono::milliseconds PulsePeriod{200};

std::string
nameOf(unsigned tenant, const char *file)
{
    return file + (tenant == 0 ? "" : "." + std::to_string(tenant));
}

/// Counts by the name of their statistic.
using Counts = std::map<std::string, Counter>;

void
writeJson(std::ostream &out, Counter count)
{
    out << count;
}

/// No key has a character that JSON would have to escape.
template <class Key, class Value>
void
writeJson(std::ostream &out, const std::map<Key, Value> &object)
{
    const char *separator = "";
    out << '{';
    for (const auto &[key, value] : object) {
        out << std::exchange(separator, ", ") << '"' << key << "\": ";
        writeJson(out, value);
    }
    out << '}';
}

} // namespace

Recorder::Recorder(Engine &engine, std::string directory)
    : engine(engine), directory(std::move(directory)),
      marks(open("marks.jsonl")), parameters(open("parameters")),
      heartbeat(open("heartbeat"))
{
    for (unsigned stream = 0; stream < VBA_STREAM_COUNT; ++stream)
        fileOf(0, static_cast<vba_stream>(stream));
    if (std::filesystem::exists(this->directory + "/spans"))
        spans = open("spans");
}

std::ofstream
Recorder::open(const std::string &name) const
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
Recorder::append(unsigned tenant, vba_stream stream, std::string_view bytes)
{
    fileOf(tenant, stream) << bytes;
}

void
Recorder::addSample(unsigned tenant, std::uint64_t word)
{
    const auto [place, isNew] = samples.try_emplace(tenant);
    std::ofstream &file = place->second;
    if (isNew) {
        fileOf(tenant, VBA_STREAM_SAMPLES);
        file.open(pathOf(tenant, VBA_STREAM_SAMPLES),
                  std::ios::binary | std::ios::in);
        file.seekp(sizeof(vba_samples));
        requests[tenant] = open(nameOf(tenant, Requests));
        requests[tenant].seekp(sizeof(vba_samples));
    }
    const auto *const bytes = reinterpret_cast<const char *>(&word);
    requests[tenant].write(bytes, sizeof word);
    if (isLatency(word))
        file.write(bytes, sizeof word);
}

void
Recorder::addFreshSample(unsigned tenant, std::uint64_t word)
{
    addSample(tenant, word);
    if (word < vba_sample(VBA_SAMPLE_END, 0, 0))
        addSample(tenant, vba_sample(VBA_SAMPLE_END, 0,
                                     (engine.now() - regionStarts.at(tenant)) /
                                         Nanosecond));
}

std::ofstream &
Recorder::fileOf(unsigned tenant, vba_stream stream)
{
    std::ofstream &file = streams[{tenant, stream}];
    if (!file.is_open())
        file = open(nameOf(tenant, StreamNames.at(stream)));
    return file;
}

std::string
Recorder::pathOf(unsigned tenant, vba_stream stream) const
{
    return directory + "/" + nameOf(tenant, StreamNames.at(stream));
}

std::string
Recorder::requestsOf(unsigned tenant) const
{
    return directory + "/" + nameOf(tenant, Requests);
}

/// Spans are written while any tenant's measured region is open.
void
Recorder::trackRegions(vba_mark mark, std::uint64_t argument)
{
    if (mark == VBA_MARK_EXIT || mark == VBA_MARK_FAILED)
        openRegions.reset();
    else if ((mark == VBA_MARK_BEGIN || mark == VBA_MARK_END) &&
             argument < openRegions.size())
        openRegions[argument] = mark == VBA_MARK_BEGIN;
    engine.spans.writeTo(openRegions.any() && spans.is_open() ? &spans
                                                              : nullptr);
}

void
Recorder::mark(vba_mark mark, std::uint64_t argument, Time now)
{
    trackRegions(mark, argument);
    if (mark == VBA_MARK_BEGIN && argument < regionStarts.size())
        regionStarts[argument] = now;

    Counts totals;
    std::map<std::string, std::map<std::uint32_t, Counts>> labelled;
    for (const PciFunction *device : devices) {
        const Statistics &stats = device->statistics();
        for (const Statistic &statistic : stats.all()) {
            totals[statistic.name] += statistic.total();
            for (const auto &[label, name] : LabelNames) {
                std::map<std::uint32_t, Counts> &byValue = labelled[name];
                for (const auto &[value, count] :
                     stats.split(statistic, label))
                    byValue[value][statistic.name] += count;
            }
        }
    }

    marks << R"({"mark": ")" << MarkNames.at(mark) << R"(", "argument": )"
          << argument << R"(, "time_ps": )" << now << R"(, "stats": )";
    writeJson(marks, totals);
    marks << R"(, "labelled": )";
    writeJson(marks, labelled);
    marks << "}\n";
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
    for (auto &[owner, file] : streams)
        written = written && file.flush();
    for (auto &[tenant, file] : samples)
        written = written && file.flush() && requests[tenant].flush();
    if (!written || !marks.flush())
        throw std::runtime_error("cannot write to " + directory);
}

} // namespace vbasim
