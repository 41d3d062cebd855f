// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/bench/samples.hh"

#include <stdexcept>

namespace vbasim::bench
{
namespace
{

constexpr std::size_t MostUnwritten = 4096;

} // namespace

SampleFile::SampleFile(std::string path)
    : path(std::move(path)), file(this->path, std::ios::binary)
{
    file.seekp(sizeof(vba_samples));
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
    if (!file.flush())
        throw std::runtime_error("cannot write " + path);
    if (overflowed)
        throw std::runtime_error(
            "a request took more than two hours; lower workload.rate");
}

void
SampleFile::drain()
{
    file.write(
        reinterpret_cast<const char *>(unwritten.data()),
        static_cast<std::streamsize>(unwritten.size() * sizeof unwritten[0]));
    unwritten.clear();
}

} // namespace vbasim::bench
