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

/// A range of Dataset Management (NVMe 1.4, 6.7).
struct DatasetRange
{
    std::uint32_t attributes;
    std::uint32_t blocks;
    std::uint64_t lba;
};

} // namespace

IoCommands::IoCommands(const Parts &parts, const SsdConfig &config,
                       Statistics &stats)
    : parts(parts), config(config),
      bytesRead(stats.add("ssd.bytes_read", Unit::Bytes,
                          "Data of reads that succeeded")),
      bytesWritten(stats.add("ssd.bytes_written", Unit::Bytes,
                             "Data of writes that succeeded")),
      bytesZeroed(stats.add("ssd.bytes_zeroed", Unit::Bytes,
                            "Bytes deallocated or written as zeros")),
      flushes(stats.add("ssd.flushes", Unit::Count, "Flush commands"))
{}

Task<Status>
IoCommands::execute(Command &command)
{
    const vba_nvme_command &entry = command.entry;
    const bool isFlush = entry.opcode == VBA_NVME_FLUSH;
    if (entry.nsid != VBA_NVME_NAMESPACE &&
        !(isFlush && entry.nsid == AllNamespaces))
        co_return VBA_NVME_INVALID_NAMESPACE;

    switch (entry.opcode) {
    case VBA_NVME_READ:
    case VBA_NVME_WRITE:
        if (lengthOf(command) > config.maxTransfer)
            co_return VBA_NVME_INVALID_FIELD;
        command.data.resize(lengthOf(command));
        if (entry.opcode == VBA_NVME_READ)
            co_return co_await read(command);
        co_return co_await write(command);
    case VBA_NVME_WRITE_ZEROES:
        co_return co_await writeZeroes(command);
    case VBA_NVME_DATASET:
        co_return co_await deallocate(command);
    case VBA_NVME_FLUSH:
        ++flushes;
        co_await parts.media.flush();
        command.clock.charge(Stage::Media);
        co_return VBA_NVME_OK;
    default:
        co_return VBA_NVME_INVALID_OPCODE;
    }
}

// BypassD 4.3: the media cannot start before the translation. The buffer's
// addresses are needed only afterwards, so looking them up is hidden.
Task<Status>
IoCommands::read(Command &command)
{
    const Task<Location> locating = locate(command, false);
    const Task<Buffer> finding = findWritableBuffer(parts.dma, command);
    const Location location = co_await locating;
    command.clock.charge(Stage::Translate);

    const std::vector<Extent> pieces =
        cutAt(location.extents, parts.media.pieceSize());
    std::vector<Task<>> accesses;
    Bytes unread = command.data;
    for (const Extent &piece : pieces) {
        accesses.push_back(readPiece(piece, unread.first(piece.length)));
        unread = unread.subspan(piece.length);
    }
    if (!accesses.empty())
        co_await accesses.front();
    command.clock.charge(Stage::Media);
    const Buffer buffer = co_await finding;
    command.clock.charge(Stage::Transfer);
    if (location.status != VBA_NVME_OK)
        co_return location.status;

    // Each page leaves once the pieces under it are in.
    std::size_t page = 0;
    std::uint64_t available = 0;
    std::uint64_t posted = 0;
    Time sent = 0;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        co_await accesses[i];
        available += pieces[i].length;
        for (; page < buffer.segments.size() &&
               posted + buffer.segments[page].length <= available;
             ++page) {
            const Extent &segment = buffer.segments[page];
            Dma::Posted write = parts.dma.write(
                segment.start,
                std::span(command.data).subspan(posted, segment.length));
            command.posted.push_back(std::move(write.landed));
            posted += segment.length;
            sent = write.sent;
        }
    }
    command.clock.charge(Stage::Media);
    co_await Until(parts.engine, sent);
    command.clock.charge(Stage::Transfer);
    bytesRead += posted;
    co_return buffer.status;
}

// BypassD 4.3: the data is fetched while the VBA is translated.
Task<Status>
IoCommands::write(Command &command)
{
    const Task<Location> locating = locate(command, true);
    const Buffer buffer = co_await findBuffer(parts.dma, command);
    const std::vector<Task<bool>> fetches =
        startFetch(parts.dma, command, buffer);
    if (!fetches.empty())
        co_await fetches.front();
    command.clock.charge(Stage::Transfer);
    const Location location = co_await locating;
    command.clock.charge(Stage::Translate);

    // Each piece goes to the media once the pages under it are in.
    const std::vector<Extent> pieces =
        cutAt(location.extents, parts.media.pieceSize());
    Status status =
        location.status != VBA_NVME_OK ? location.status : buffer.status;
    std::vector<Task<>> accesses;
    std::uint64_t available = 0;
    for (std::size_t page = 0; page < fetches.size(); ++page) {
        const bool fetched = co_await fetches[page];
        if (!fetched && status == VBA_NVME_OK)
            status = VBA_NVME_TRANSFER_ERROR;
        available += buffer.segments[page].length;
        while (status == VBA_NVME_OK && accesses.size() < pieces.size() &&
               pieces[accesses.size()].length <= available) {
            available -= pieces[accesses.size()].length;
            accesses.push_back(parts.media.write(pieces[accesses.size()]));
        }
    }
    command.clock.charge(Stage::Transfer);
    for (const Task<> &access : accesses)
        co_await access;
    command.clock.charge(Stage::Media);
    if (status != VBA_NVME_OK)
        co_return status;

    ConstBytes unwritten = command.data;
    for (const Extent &extent : location.extents) {
        parts.store.write(extent.start, unwritten.first(extent.length));
        unwritten = unwritten.subspan(extent.length);
    }
    bytesWritten += command.data.size();
    co_return VBA_NVME_OK;
}

Task<Status>
IoCommands::writeZeroes(Command &command)
{
    Location location = co_await locate(command, true);
    command.clock.charge(Stage::Translate);
    co_await zero(command, std::move(location.extents));
    co_return location.status;
}

Task<Status>
IoCommands::deallocate(Command &command)
{
    // Which blocks are free is the file system's business, not a process's.
    if (command.space)
        co_return VBA_NVME_INVALID_OPCODE;
    std::vector<DatasetRange> ranges((command.entry.dw10 & 0xFF) + 1);
    command.data.resize(ranges.size() * sizeof(DatasetRange));
    const Status status = co_await fetchData(parts.dma, command);
    command.clock.charge(Stage::Transfer);
    if (status != VBA_NVME_OK ||
        (command.entry.dw11 & DeallocateAttribute) == 0)
        co_return status;

    std::memcpy(ranges.data(), command.data.data(), command.data.size());
    std::vector<Extent> extents;
    for (const DatasetRange &range : ranges) {
        const Location location = locateLbas(range.lba, range.blocks);
        if (location.status != VBA_NVME_OK)
            co_return location.status;
        extents.push_back(location.extents.front());
    }
    co_await zero(command, std::move(extents));
    co_return VBA_NVME_OK;
}

Task<IoCommands::Location>
IoCommands::locate(const Command &command, bool write)
{
    const std::uint64_t address =
        std::uint64_t{command.entry.dw11} << 32 | command.entry.dw10;
    const std::uint64_t length = lengthOf(command);
    if (!command.space)
        co_return locateLbas(address, length / config.blockSize);
    if (address % config.blockSize != 0)
        co_return Location{VBA_NVME_INVALID_FIELD, {}};

    Translation translation =
        co_await parts.ats.blocks(*command.space, {address, length}, write);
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

Task<>
IoCommands::readPiece(Extent piece, Bytes data)
{
    co_await parts.media.read(piece);
    parts.store.read(piece.start, data);
}

Task<>
IoCommands::zero(Command &command, std::vector<Extent> extents)
{
    for (const Extent &extent : extents) {
        co_await parts.media.trim(extent);
        parts.store.zero(extent.start, extent.length);
        bytesZeroed += extent.length;
    }
    command.clock.charge(Stage::Media);
}

std::uint64_t
IoCommands::lengthOf(const Command &command) const
{
    return ((command.entry.dw12 & 0xFFFF) + 1) * config.blockSize;
}

} // namespace vbasim::nvme
