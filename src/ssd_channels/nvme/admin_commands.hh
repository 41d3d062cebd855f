// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "ssd_channels/back_end.hh"
#include "ssd_channels/nvme/command.hh"
#include "ssd_channels/nvme/queues.hh"

namespace vbasim::nvme
{

/// The admin command set (NVMe 1.4, section 5), and bound queues.
class AdminCommands
{
  public:
    AdminCommands(BackEnd &backEnd, Queues &queues, std::uint16_t requesterId)
        : dma(backEnd.dma), transfers(backEnd.transfers), queues(queues),
          config(backEnd.config), requesterId(requesterId)
    {}

    Task<Status> execute(Command &command);

  private:
    Status createCompletionQueue(const vba_nvme_command &entry);
    Status createSubmissionQueue(const vba_nvme_command &entry,
                                 AddressSpace space);
    Status checkNewQueue(const vba_nvme_command &entry, bool exists,
                         std::size_t entrySize) const;
    Status deleteCompletionQueue(QueueId id);
    Task<Status> deleteSubmissionQueue(QueueId id);
    Status identify(Command &command) const;
    Status getLog(Command &command) const;
    Status feature(Command &command) const;

    Dma &dma;
    const Transfers &transfers;
    Queues &queues;
    SsdConfig config;
    std::uint16_t requesterId;
};

} // namespace vbasim::nvme
