// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/bench/queue_client.hh"

#include "guest/abi/iommu.h"

namespace vbasim::bench
{
namespace
{

constexpr Vba FileVba{std::uint64_t{1} << 46};
constexpr VirtAddr Buffers{std::uint64_t{1} << 45};
constexpr std::uint32_t QueueEntries = 64;
constexpr Time InvalidationPoll = 10 * Nanosecond;

} // namespace

QueueClient::QueueClient(NvmeDriver &driver, const workload &spec,
                         std::uint64_t threadCount, bool raw)
    : machine(driver.drive.machine), driver(driver),
      process(machine, machine.newPasid()), fileSize(spec.file_size), raw(raw)
{
    for (std::uint64_t i = 0; !raw && i < spec.extents; ++i) {
        const file_extent extent = pattern_extent(&spec, i);
        process.mapBlocks(FileVba + extent.logical * PageSize, extent.physical,
                          extent.length, true, driver.drive.requesterId);
    }
    const std::uint64_t room = (divideUp(spec.bs, PageSize) + 1) * PageSize;
    for (std::uint64_t i = 0; i < threadCount; ++i) {
        const VirtAddr address = Buffers + i * room;
        threads.push_back(
            {driver.createQueue(process.pasid, QueueEntries, std::nullopt,
                                raw),
             DmaBuffer(machine.ram, onBus(address),
                       process.mapMemory(address, room), spec.bs)});
    }
}

Task<bool>
QueueClient::transfer(std::uint64_t thread, struct access access,
                      std::uint64_t bytes)
{
    auto &[queue, buffer] = threads[thread];
    const std::uint8_t opcode = access.write ? VBA_NVME_WRITE : VBA_NVME_READ;
    const Lba lba(access.offset / driver.drive.config.ssd.blockSize);
    queue.submit(buffer.describe(
        raw ? driver.transfer(opcode, lba, bytes)
            : driver.transfer(opcode, FileVba + access.offset, bytes),
        bytes));
    for (;;) {
        if (const auto completion = queue.poll())
            co_return vba_nvme_status_of(completion->status) == VBA_NVME_OK;
        co_await machine.ram.written(queue.cq);
    }
}

Task<>
QueueClient::close()
{
    process.invalidate(inPageTables(FileVba),
                       inPageTables(FileVba + fileSize - 1));
    while (machine.iommu.read(VBA_IOMMU_INVALIDATE, 8) != 0)
        co_await delay(machine.clock.engine, InvalidationPoll);
}

} // namespace vbasim::bench
