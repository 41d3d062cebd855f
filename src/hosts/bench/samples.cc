// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/bench/samples.hh"

#include <stdexcept>

namespace vbasim::bench
{
namespace
{

constexpr std::size_t MostUnwritten = 1024;

} // namespace

SampleFile::SampleFile(std::string path, std::uint64_t jobs,
                       std::uint64_t perJob)
    : path(std::move(path)), file(this->path, std::ios::binary)
{
    for (std::uint64_t i = 0; i < jobs; ++i)
        this->jobs.push_back(
            {sizeof(vba_samples) + i * perJob * sizeof(Time)});
}

void
SampleFile::add(std::uint64_t job, Time latency)
{
    jobs[job].unwritten.push_back(latency);
    if (jobs[job].unwritten.size() == MostUnwritten)
        drain(jobs[job]);
}

void
SampleFile::finish(const vba_samples &header)
{
    for (Job &job : jobs)
        drain(job);
    write(0, &header, sizeof header);
}

void
SampleFile::drain(Job &job)
{
    const std::size_t size = job.unwritten.size() * sizeof(Time);
    write(job.offset, job.unwritten.data(), size);
    job.offset += size;
    job.unwritten.clear();
}

void
SampleFile::write(std::uint64_t offset, const void *data, std::size_t size)
{
    file.seekp(static_cast<std::streamoff>(offset));
    file.write(static_cast<const char *>(data),
               static_cast<std::streamsize>(size));
    if (!file.flush())
        throw std::runtime_error("cannot write " + path);
}

} // namespace vbasim::bench
