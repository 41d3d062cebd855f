// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "model/msix.hh"
#include "ssd_channels/nvme/admin_commands.hh"
#include "ssd_channels/nvme/io_commands.hh"

namespace vbasim::nvme
{

/// Takes each command from its doorbell to its completion.
class Dispatcher
{
  public:
    struct Parts
    {
        Engine &engine;
        PcieLink &link;
        Dma &dma;
        AtsPort &ats;
        Msix &msix;
        Queues &queues;
        AdminCommands &admin;
        IoCommands &io;
    };

    Dispatcher(const Parts &parts, const SsdConfig &config, Statistics &stats);

    /// The CPU has written a doorbell: 2n for SQ n, 2n + 1 for CQ n.
    void ring(std::uint64_t doorbell, std::uint32_t value);

    /// Fetches nothing more, waits for the commands in progress and removes
    /// every queue.
    Task<> stop();

  private:
    /// The I/O commands of either bound or plain queues.
    struct QueueClass
    {
        QueueClass(Statistics &stats, const std::string &prefix);

        Counter &commands;
        Counter &busyTime;
        StageTotals stages;
    };

    Task<> deliverDoorbell(std::uint64_t doorbell, std::uint32_t value);
    void startCommands();
    Task<> serve(QueueId id);
    Task<Status> execute(QueueId id, Command &command);
    Task<> complete(QueueId id, Command &command, Status status);

    Parts parts;
    SsdConfig config;
    Server decoder;
    std::uint64_t inProgress = 0;
    bool stopping = false;
    Counter &ioCommands;
    Counter &ioCompletions;
    Counter &errors;
    Counter &adminCommands;
    Counter &interrupts;
    Counter &badDoorbells;
    QueueClass user;
    QueueClass kernel;
    TaskGroup tasks;
};

} // namespace vbasim::nvme
