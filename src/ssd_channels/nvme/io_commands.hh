// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "ssd_channels/back_end.hh"
#include "ssd_channels/nvme/command.hh"

namespace vbasim::nvme
{

/// The NVM command set. A command that fails changes neither the drive's
/// contents nor the host's memory.
class IoCommands
{
  public:
    explicit IoCommands(BackEnd &backEnd)
        : dma(backEnd.dma), ats(backEnd.ats), transfers(backEnd.transfers),
          config(backEnd.config)
    {}

    Task<Status> execute(Command &command);

  private:
    /// The bytes of the drive that a command names.
    struct Location
    {
        Status status = VBA_NVME_OK;
        Extents extents;
    };

    Task<Status> read(Command &command);
    Task<Status> write(Command &command);
    Task<Status> flush(Command &command);
    Task<Status> writeZeroes(Command &command);
    Task<Status> deallocate(Command &command);

    Task<Location> locate(const Command &command, bool write);
    Location locateLbas(std::uint64_t lba, std::uint64_t blocks) const;
    std::uint64_t lengthOf(const Command &command) const;

    Dma &dma;
    AtsPort &ats;
    Transfers &transfers;
    SsdConfig config;
};

} // namespace vbasim::nvme
