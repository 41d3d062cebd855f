// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/bench/samples.hh"

#include <stdexcept>

namespace vbasim::bench
{
namespace
{

constexpr std::size_t MostUnwritten = 4096;

void
write(std::ofstream &file, const std::vector<std::uint64_t> &words)
{
    file.write(reinterpret_cast<const char *>(words.data()),
               static_cast<std::streamsize>(words.size() * sizeof words[0]));
}

} // namespace

SampleFile::SampleFile(const Recorder &recorder, unsigned tenant)
    : path(recorder.pathOf(tenant, VBA_STREAM_SAMPLES)),
      file(path, std::ios::binary),
      requests(recorder.requestsOf(tenant), std::ios::binary)
{
    file.seekp(sizeof(vba_samples));
    requests.seekp(sizeof(vba_samples));
}

// Tasks call this, and no exception may leave one. So finish() reports faults.
void
SampleFile::add(vba_sample_kind kind, std::uint64_t job, std::uint64_t value)
{
    overflowed = overflowed || value >> VBA_SAMPLE_VALUE_BITS != 0;
    unwritten.push_back(vba_sample(kind, job, value));
    if (unwritten.size() == MostUnwritten)
        drain();
}

void
SampleFile::finish(const vba_samples &header)
{
    drain();
    file.seekp(0);
    file.write(reinterpret_cast<const char *>(&header), sizeof header);
    if (!file.flush() || !requests.flush())
        throw std::runtime_error("cannot write " + path);
    if (overflowed)
        throw std::runtime_error(
            "a request took more than two hours; lower workload.rate");
}

void
SampleFile::drain()
{
    write(requests, unwritten);
    std::erase_if(unwritten, [](auto word) { return !isLatency(word); });
    write(file, unwritten);
    unwritten.clear();
}

} // namespace vbasim::bench
