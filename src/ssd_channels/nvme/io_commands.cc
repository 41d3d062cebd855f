// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/nvme/io_commands.hh"

#include <cstring>

#include "ssd_channels/nvme/data_pointer.hh"

namespace vbasim::nvme
{
namespace
{

constexpr std::uint32_t AllNamespaces = 0xFFFFFFFF;
constexpr std::uint32_t DeallocateAttribute = 1 << 2;
constexpr std::uint32_t ForceUnitAccess = 1 << 30;

/// A range of Dataset Management (NVMe 1.4, 6.7).
struct DatasetRange
{
    std::uint32_t attributes;
    std::uint32_t blocks;
    std::uint64_t lba;
};

} // namespace

Task<Status>
IoCommands::execute(Command &command)
{
    const vba_nvme_command &entry = command.entry;
    const bool isFlush = entry.opcode == VBA_NVME_FLUSH;
    if (entry.nsid != VBA_NVME_NAMESPACE &&
        !(isFlush && entry.nsid == AllNamespaces))
        return finished(VBA_NVME_INVALID_NAMESPACE);

    switch (entry.opcode) {
    case VBA_NVME_READ:
    case VBA_NVME_WRITE:
        if (lengthOf(command) > config.maxTransfer)
            return finished(VBA_NVME_INVALID_FIELD);
        command.data.resize(lengthOf(command));
        return entry.opcode == VBA_NVME_READ ? read(command) : write(command);
    case VBA_NVME_WRITE_ZEROES:
        return writeZeroes(command);
    case VBA_NVME_DATASET:
        return deallocate(command);
    case VBA_NVME_FLUSH:
        return flush(command);
    default:
        return finished(VBA_NVME_INVALID_OPCODE);
    }
}

Task<Status>
IoCommands::flush(Command &command)
{
    co_await transfers.flush(command, config.capacity);
    co_return VBA_NVME_OK;
}

// BypassD 4.3: the media cannot start before the translation. The buffer's
// addresses are needed only afterwards, so looking them up is hidden.
Task<Status>
IoCommands::read(Command &command)
{
    const Task<Location> locating = locate(command, false);
    const Task<Buffer> finding = findWritableBuffer(dma, command);
    const Location location = co_await locating;
    command.clock.charge(Stage::Translate);

    const Transfers::Reading reading =
        transfers.startRead(command, location.extents);
    if (!reading.accesses.empty())
        co_await reading.accesses.front();
    command.clock.charge(Stage::Media);
    const Buffer buffer = co_await finding;
    command.clock.charge(Stage::Transfer);
    if (location.status != VBA_NVME_OK)
        co_return location.status;

    co_await transfers.finishRead(command, reading, buffer.segments);
    co_return buffer.status;
}

// BypassD 4.3: the data is fetched while the VBA is translated.
Task<Status>
IoCommands::write(Command &command)
{
    const Task<Location> locating = locate(command, true);
    const Buffer buffer = co_await findBuffer(dma, command);
    const Scratch<Task<bool>> fetches =
        dma.startReads(command.space, buffer.segments, command.data);
    if (!fetches.empty())
        co_await fetches.front();
    command.clock.charge(Stage::Transfer);
    const Location location = co_await locating;
    command.clock.charge(Stage::Translate);

    const bool written = co_await transfers.finishWrite(
        command, location.extents, buffer.segments, fetches);
    if (location.status != VBA_NVME_OK)
        co_return location.status;
    if (buffer.status != VBA_NVME_OK)
        co_return buffer.status;
    if (written && config.writeCache != 0 &&
        (command.entry.dw12 & ForceUnitAccess) != 0)
        co_await transfers.writeThrough(command, location.extents);
    co_return written ? VBA_NVME_OK : VBA_NVME_TRANSFER_ERROR;
}

Task<Status>
IoCommands::writeZeroes(Command &command)
{
    Location location = co_await locate(command, true);
    command.clock.charge(Stage::Translate);
    co_await transfers.zero(command, std::move(location.extents));
    co_return location.status;
}

Task<Status>
IoCommands::deallocate(Command &command)
{
    // Which blocks are free is the file system's business, not a process's.
    if (command.hasVba)
        co_return VBA_NVME_INVALID_OPCODE;
    std::vector<DatasetRange> ranges((command.entry.dw10 & 0xFF) + 1);
    command.data.resize(ranges.size() * sizeof(DatasetRange));
    const Status status = co_await fetchData(dma, command);
    command.clock.charge(Stage::Transfer);
    if (status != VBA_NVME_OK ||
        (command.entry.dw11 & DeallocateAttribute) == 0)
        co_return status;

    std::memcpy(ranges.data(), command.data.data(), command.data.size());
    Extents extents;
    for (const DatasetRange &range : ranges) {
        const Location location = locateLbas(range.lba, range.blocks);
        if (location.status != VBA_NVME_OK)
            co_return location.status;
        extents.push_back(location.extents.front());
    }
    co_await transfers.zero(command, std::move(extents));
    co_return VBA_NVME_OK;
}

Task<IoCommands::Location>
IoCommands::locate(const Command &command, bool write)
{
    const std::uint64_t address =
        std::uint64_t{command.entry.dw11} << 32 | command.entry.dw10;
    const std::uint64_t length = lengthOf(command);
    if (!command.hasVba)
        co_return locateLbas(address, length / config.blockSize);
    if (address % config.blockSize != 0)
        co_return Location{VBA_NVME_INVALID_FIELD, {}};

    Translation translation =
        co_await ats.blocks(*command.space, {address, length}, write);
    if (!translation.ok())
        co_return Location{VBA_NVME_ACCESS_DENIED, {}};
    for (const Extent &extent : translation.extents) {
        if (extent.start + extent.length > config.capacity)
            co_return Location{VBA_NVME_LBA_RANGE, {}};
    }
    co_return Location{VBA_NVME_OK, std::move(translation.extents)};
}

IoCommands::Location
IoCommands::locateLbas(std::uint64_t lba, std::uint64_t blocks) const
{
    const std::uint64_t total = config.capacity / config.blockSize;
    if (lba > total || blocks > total - lba)
        return {VBA_NVME_LBA_RANGE, {}};
    return {VBA_NVME_OK,
            {{lba * config.blockSize, blocks * config.blockSize}}};
}

std::uint64_t
IoCommands::lengthOf(const Command &command) const
{
    return ((command.entry.dw12 & 0xFFFF) + 1) * config.blockSize;
}

} // namespace vbasim::nvme
