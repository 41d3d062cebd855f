// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/bench/queue_client.hh"

#include "guest/abi/iommu.h"

namespace vbasim::bench
{
namespace
{

constexpr VirtAddr FileVba = VirtAddr{1} << 46;
constexpr VirtAddr Buffers = VirtAddr{1} << 45;
constexpr std::uint32_t QueueEntries = 64;
constexpr Time InvalidationPoll = 10 * Nanosecond;

} // namespace

QueueClient::QueueClient(Machine &machine, NvmeDriver &driver, Pasid pasid,
                         const workload &spec, std::uint64_t threadCount,
                         bool raw)
    : machine(machine), driver(driver), process(machine, pasid),
      fileSize(spec.file_size), raw(raw)
{
    for (std::uint64_t i = 0; !raw && i < spec.extents; ++i) {
        const file_extent extent = pattern_extent(&spec, i);
        process.mapBlocks(FileVba + extent.logical * PageSize, extent.physical,
                          extent.length);
    }
    const std::uint64_t room = (divideUp(spec.bs, PageSize) + 1) * PageSize;
    for (std::uint64_t i = 0; i < threadCount; ++i) {
        const VirtAddr address = Buffers + i * room;
        threads.push_back(
            {driver.createQueue(process.pasid, QueueEntries, std::nullopt,
                                raw),
             DmaBuffer(machine.ram, address, process.mapMemory(address, room),
                       spec.bs)});
    }
}

Task<bool>
QueueClient::transfer(std::uint64_t thread, struct access access,
                      std::uint64_t bytes)
{
    auto &[queue, buffer] = threads[thread];
    const std::uint8_t opcode = access.write ? VBA_NVME_WRITE : VBA_NVME_READ;
    const std::uint64_t address =
        raw ? access.offset / machine.config.ssd.blockSize
            : FileVba + access.offset;
    queue.submit(
        buffer.describe(driver.transfer(opcode, address, bytes), bytes));
    for (;;) {
        if (const auto completion = queue.poll())
            co_return vba_nvme_status_of(completion->status) == VBA_NVME_OK;
        co_await machine.ram.written(queue.cq);
    }
}

Task<>
QueueClient::close()
{
    process.invalidate(FileVba, FileVba + fileSize - 1);
    while (machine.iommu.read(VBA_IOMMU_INVALIDATE, 8) != 0)
        co_await delay(machine.clock.engine, InvalidationPoll);
}

} // namespace vbasim::bench
