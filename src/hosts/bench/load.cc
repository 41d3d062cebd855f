// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/bench/load.hh"

#include <stdexcept>

namespace vbasim::bench
{
namespace
{

constexpr VirtAddr FileVba = VirtAddr{1} << 46;
constexpr VirtAddr Buffers = VirtAddr{1} << 45;

} // namespace

Load::Load(Machine &machine, const workload &spec, std::uint64_t extents)
    : machine(machine), spec(spec), driver(machine), process(machine, 1)
{
    const std::uint64_t blocks = divideUp(spec.file_size, PageSize);
    for (std::uint64_t i = 0; i < extents; ++i) {
        const file_extent extent = pattern_extent(blocks, extents, i);
        process.mapBlocks(FileVba + extent.logical * PageSize, extent.physical,
                          extent.length);
    }
    const std::uint64_t room = (divideUp(spec.bs, PageSize) + 1) * PageSize;
    for (std::uint64_t i = 0; i < spec.jobs; ++i) {
        const VirtAddr address = Buffers + i * room;
        jobs.push_back({driver.createQueue(process.pasid),
                        DmaBuffer(machine.ram, address,
                                  process.mapMemory(address, room), spec.bs),
                        pattern_start(&spec, i)});
    }
}

void
Load::submitNext(Job &job)
{
    job.submitted = Never;
    if (job.remaining == 0)
        return;
    --job.remaining;
    job.submitted = machine.clock.now();
    const struct access next = pattern_next(&job.accesses);
    const std::uint8_t opcode = next.write ? VBA_NVME_WRITE : VBA_NVME_READ;
    job.queue.submit(job.buffer.describe(
        driver.transfer(opcode, FileVba + next.offset, spec.bs), spec.bs));
}

std::vector<Time>
Load::run(std::uint64_t requests)
{
    std::vector<Time> latencies;
    for (Job &job : jobs) {
        job.remaining = requests;
        submitNext(job);
    }
    while (latencies.size() < requests * jobs.size()) {
        if (!machine.clock.step())
            throw std::runtime_error("the drive lost a request");
        for (Job &job : jobs) {
            const auto completion = job.queue.poll();
            if (!completion)
                continue;
            if (const unsigned status = vba_nvme_status_of(completion->status);
                status != VBA_NVME_OK)
                throw std::runtime_error("a request failed with status " +
                                         std::to_string(status));
            latencies.push_back(machine.clock.now() - job.submitted);
            submitNext(job);
        }
    }
    return latencies;
}

} // namespace vbasim::bench
