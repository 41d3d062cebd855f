// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/nvme/dispatcher.hh"

#include <algorithm>

namespace vbasim::nvme
{
namespace
{

constexpr std::uint64_t DoorbellBytes = 4;
constexpr std::uint64_t InterruptBytes = 4;
constexpr std::uint16_t DoNotRetry = 1 << 15;

const char *
nameOf(std::uint8_t opcode)
{
    switch (opcode) {
    case VBA_NVME_READ:
        return "read";
    case VBA_NVME_WRITE:
        return "write";
    case VBA_NVME_FLUSH:
        return "flush";
    default:
        return "other";
    }
}

void
describe(Command &command, QueueId queue)
{
    const vba_nvme_command &entry = command.entry;
    command.clock.describe(
        nameOf(entry.opcode),
        {{"queue", queue},
         {"pasid", command.space.value_or(0)},
         {"address", std::uint64_t{entry.dw11} << 32 | entry.dw10},
         {"blocks", (entry.dw12 & 0xFFFF) + 1},
         {"buffer", entry.prp1}});
}

} // namespace

Dispatcher::Dispatcher(BackEnd &backEnd, Queues &queues, AdminCommands &admin,
                       IoCommands &io, Statistics &stats)
    : backEnd(backEnd), engine(backEnd.engine), queues(queues), admin(admin),
      io(io), adminCommands(stats.add("ssd.admin_commands", Unit::Count,
                                      "Admin commands fetched")),
      badDoorbells(stats.add("ssd.bad_doorbells", Unit::Count,
                             "Doorbell writes ignored as impossible")),
      tasks(engine)
{}

void
Dispatcher::ring(std::uint64_t doorbell, std::uint32_t value)
{
    tasks.spawn(deliverDoorbell(doorbell, value));
}

Task<>
Dispatcher::deliverDoorbell(std::uint64_t doorbell, std::uint32_t value)
{
    const Time rung = engine.now();
    co_await backEnd.link.toDevice.carry(DoorbellBytes);

    const QueueId id = doorbell / 2;
    const bool accepted = doorbell % 2 == 0
                              ? queues.announce(id, value, rung)
                              : queues.completion.contains(id) &&
                                    queues.completion[id].setHead(value);
    if (!accepted)
        ++badDoorbells;
    startCommands();
}

void
Dispatcher::startCommands()
{
    while (!stopping && inProgress < backEnd.config.commandSlots) {
        const std::optional<QueueId> id = queues.arbitrate();
        if (!id)
            return;
        tasks.spawn(serve(*id));
    }
}

Task<>
Dispatcher::serve(QueueId id)
{
    SubmissionQueue &queue = queues.submission.at(id);
    CompletionQueue &completions = queues.completion.at(queue.completions);
    const std::uint64_t number = queue.taken++;
    const std::uint64_t slot = number % queue.entries;
    Command command(engine, queue.rung[slot], queue.space, queue.takesVbas);
    ++inProgress;
    ++completions.promised;
    if (queue.inProgress++ == 0)
        queue.busySince = std::max(queue.busySince, queue.rung[slot]);

    // The queue was checked to lie in RAM when it was created.
    queue.fetching.insert(number);
    co_await backEnd.dma.read(std::nullopt,
                              queue.base + slot * sizeof command.entry,
                              bytesOf(command.entry));
    queue.fetching.erase(number);
    co_await backEnd.decoder.occupy(engine, backEnd.config.commandTime);
    command.clock.charge(Stage::Submit);

    CommandClass &totals = queue.space ? backEnd.user : backEnd.kernel;
    if (id == AdminQueue) {
        ++adminCommands;
    } else {
        ++backEnd.commands;
        ++totals.commands;
    }
    if (id == AdminQueue && command.entry.opcode == VBA_NVME_ASYNC_EVENT) {
        --completions.promised; // No event ever occurs, so it never completes.
    } else {
        std::optional<AtsPort::Use> use;
        if (queue.space)
            use.emplace(backEnd.ats, *queue.space);
        const Status status = co_await execute(id, command);
        co_await complete(id, command, status);
    }

    if (id != AdminQueue) {
        describe(command, id);
        totals.add(command);
        totals.busyTime += engine.now() - queue.busySince;
    }
    queue.busySince = engine.now();
    --queue.inProgress;
    --inProgress;
    queues.commandEnded.wakeAll();
    startCommands();
}

Task<Status>
Dispatcher::execute(QueueId id, Command &command)
{
    // The flags ask for fused operations or SGLs.
    if (command.entry.flags != 0)
        return finished(VBA_NVME_INVALID_FIELD);
    return id == AdminQueue ? admin.execute(command) : io.execute(command);
}

// The data, the entry and the interrupt cross the link back to back, and take
// effect in that order.
Task<>
Dispatcher::complete(QueueId id, Command &command, Status status)
{
    const SubmissionQueue &queue = queues.submission.at(id);
    CompletionQueue &completions = queues.completion.at(queue.completions);
    PcieChannel &toHost = backEnd.link.toHost;
    const Time entryArrives =
        toHost.send(sizeof(vba_nvme_completion)).lastArrival;
    const Time interruptArrives =
        completions.vector ? toHost.send(InterruptBytes).lastArrival : 0;

    co_await Until(engine, entryArrives);
    for (const Task<> &write : command.posted)
        co_await write;
    if (id != AdminQueue) {
        ++backEnd.completions;
        backEnd.errors += status == VBA_NVME_OK ? 0 : 1;
    }
    engine.trace(Topic::Command, "queue %u command %u opcode %#x: status %#x",
                 id, command.entry.id, command.entry.opcode, status);

    const std::uint64_t number = completions.posted++;
    --completions.promised;
    const bool phase = number / completions.entries % 2 == 0;
    const std::uint16_t field = status << 1 | (phase ? 1 : 0) |
                                (status == VBA_NVME_OK ? 0 : DoNotRetry);
    vba_nvme_completion entry{command.result,   0,    queue.head(), id,
                              command.entry.id, field};
    co_await backEnd.dma.memory.write(
        completions.base + number % completions.entries * sizeof entry,
        bytesOf(entry));

    if (completions.vector) {
        co_await Until(engine, interruptArrives);
        ++backEnd.interrupts;
        backEnd.msix.raise(*completions.vector);
    }
    command.clock.charge(Stage::Complete);
}

Task<>
Dispatcher::stop()
{
    stopping = true;
    while (inProgress > 0)
        co_await queues.commandEnded.wait();
    queues.submission.clear();
    queues.completion.clear();
    stopping = false;
}

} // namespace vbasim::nvme
