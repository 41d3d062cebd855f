// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "ssd_channels/media/block_store.hh"
#include "ssd_channels/media/media.hh"
#include "ssd_channels/nvme/command.hh"

namespace vbasim::nvme
{

/// The NVM command set. A command that fails changes neither the drive's
/// contents nor the host's memory.
class IoCommands
{
  public:
    struct Parts
    {
        Engine &engine;
        Dma &dma;
        AtsPort &ats;
        Media &media;
        BlockStore &store;
    };

    IoCommands(const Parts &parts, const SsdConfig &config, Statistics &stats);

    Task<Status> execute(Command &command);

  private:
    /// The bytes of the drive that a command names.
    struct Location
    {
        Status status = VBA_NVME_OK;
        std::vector<Extent> extents;
    };

    Task<Status> read(Command &command);
    Task<Status> write(Command &command);
    Task<Status> writeZeroes(Command &command);
    Task<Status> deallocate(Command &command);

    Task<Location> locate(const Command &command, bool write);
    Location locateLbas(std::uint64_t lba, std::uint64_t blocks) const;
    Task<> readPiece(Extent piece, Bytes data);
    Task<> zero(Command &command, std::vector<Extent> extents);
    std::uint64_t lengthOf(const Command &command) const;

    Parts parts;
    SsdConfig config;
    Counter &bytesRead;
    Counter &bytesWritten;
    Counter &bytesZeroed;
    Counter &flushes;
};

} // namespace vbasim::nvme
