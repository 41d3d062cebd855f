// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/nvme/admin_commands.hh"

#include "ssd_channels/nvme/data_pointer.hh"
#include "ssd_channels/nvme/identify.hh"

namespace vbasim::nvme
{
namespace
{

constexpr std::uint32_t Contiguous = 1 << 0;
constexpr std::uint32_t InterruptsEnabled = 1 << 1;
constexpr std::uint32_t NotAborted = 1;

QueueId
queueIdOf(const vba_nvme_command &entry)
{
    return entry.dw10 & 0xFFFF;
}

std::uint32_t
queueEntriesOf(const vba_nvme_command &entry)
{
    return (entry.dw10 >> 16) + 1;
}

} // namespace

Task<Status>
AdminCommands::execute(Command &command)
{
    const vba_nvme_command &entry = command.entry;
    switch (entry.opcode) {
    case VBA_NVME_CREATE_CQ:
        co_return createCompletionQueue(entry);
    case VBA_NVME_CREATE_SQ:
        co_return createSubmissionQueue(entry, std::nullopt);
    case VBA_NVME_CREATE_BOUND_SQ:
        co_return createSubmissionQueue(entry, entry.dw13);
    case VBA_NVME_DELETE_CQ:
        co_return deleteCompletionQueue(queueIdOf(entry));
    case VBA_NVME_DELETE_SQ:
        co_return co_await deleteSubmissionQueue(queueIdOf(entry));
    case VBA_NVME_IDENTIFY:
    case VBA_NVME_GET_LOG: {
        const Status status = entry.opcode == VBA_NVME_IDENTIFY
                                  ? identify(command)
                                  : getLog(command);
        if (status != VBA_NVME_OK)
            co_return status;
        co_return co_await postData(dma, command);
    }
    case VBA_NVME_SET_FEATURES:
    case VBA_NVME_GET_FEATURES:
        co_return feature(command);
    case VBA_NVME_ABORT:
        // Every command that has been fetched finishes by itself.
        command.result = NotAborted;
        co_return VBA_NVME_OK;
    default:
        co_return VBA_NVME_INVALID_OPCODE;
    }
}

Status
AdminCommands::checkNewQueue(const vba_nvme_command &entry, bool exists,
                             std::size_t entrySize) const
{
    const std::uint32_t entries = queueEntriesOf(entry);
    if (exists || queueIdOf(entry) > config.queues)
        return VBA_NVME_INVALID_QUEUE_ID;
    if (entries < 2 || entries > MostQueueEntries)
        return VBA_NVME_INVALID_QUEUE_SIZE;
    if (entry.prp1 % VBA_NVME_PAGE != 0)
        return VBA_NVME_INVALID_PRP_OFFSET;
    if ((entry.dw11 & Contiguous) == 0 ||
        !dma.memory.isRam(entry.prp1, entries * entrySize))
        return VBA_NVME_INVALID_FIELD;
    return VBA_NVME_OK;
}

Status
AdminCommands::createCompletionQueue(const vba_nvme_command &entry)
{
    const QueueId id = queueIdOf(entry);
    const Status status = checkNewQueue(entry, queues.completion.contains(id),
                                        sizeof(vba_nvme_completion));
    if (status != VBA_NVME_OK)
        return status;
    std::optional<unsigned> vector;
    if ((entry.dw11 & InterruptsEnabled) != 0)
        vector = entry.dw11 >> 16;
    if (vector > config.queues)
        return VBA_NVME_INVALID_VECTOR;
    queues.completion[id] = {entry.prp1, queueEntriesOf(entry), vector};
    return VBA_NVME_OK;
}

Status
AdminCommands::createSubmissionQueue(const vba_nvme_command &entry,
                                     AddressSpace space)
{
    const QueueId id = queueIdOf(entry);
    const Status status = checkNewQueue(entry, queues.submission.contains(id),
                                        sizeof(vba_nvme_command));
    if (status != VBA_NVME_OK)
        return status;
    const QueueId completions = entry.dw11 >> 16;
    if (completions == AdminQueue || !queues.completion.contains(completions))
        return VBA_NVME_INVALID_CQ;
    queues.submission[id] = {entry.prp1, queueEntriesOf(entry), completions,
                             space,
                             space && (entry.dw12 & VBA_NVME_TAKES_LBAS) == 0};
    return VBA_NVME_OK;
}

Status
AdminCommands::deleteCompletionQueue(QueueId id)
{
    if (id == AdminQueue || !queues.completion.contains(id))
        return VBA_NVME_INVALID_QUEUE_ID;
    for (const auto &[user, queue] : queues.submission) {
        if (queue.completions == id)
            return VBA_NVME_INVALID_QUEUE_DELETION;
    }
    queues.completion.erase(id);
    return VBA_NVME_OK;
}

Task<Status>
AdminCommands::deleteSubmissionQueue(QueueId id)
{
    const auto found = queues.submission.find(id);
    if (id == AdminQueue || found == queues.submission.end() ||
        found->second.closing)
        co_return VBA_NVME_INVALID_QUEUE_ID;
    co_await queues.close(id);
    co_return VBA_NVME_OK;
}

Status
AdminCommands::identify(Command &command) const
{
    const bool ours = command.entry.nsid == VBA_NVME_NAMESPACE;
    switch (command.entry.dw10 & 0xFF) {
    case 0:
        command.data = identifyNamespace(config);
        return ours ? VBA_NVME_OK : VBA_NVME_INVALID_NAMESPACE;
    case 1:
        command.data = identifyController(config, requesterId);
        return VBA_NVME_OK;
    case 2:
        command.data = activeNamespaces(command.entry.nsid);
        return VBA_NVME_OK;
    case 3: // The namespace's identifiers: it has none.
        command.data.resize(VBA_NVME_PAGE);
        return ours ? VBA_NVME_OK : VBA_NVME_INVALID_NAMESPACE;
    default:
        return VBA_NVME_INVALID_FIELD;
    }
}

Status
AdminCommands::getLog(Command &command) const
{
    const vba_nvme_command &entry = command.entry;
    const Scratch<std::byte> page =
        logPage(entry.dw10 & 0xFF, transfers.traffic());
    const std::uint64_t length =
        (std::uint64_t{entry.dw11 << 16 | entry.dw10 >> 16} + 1) * 4;
    if (page.empty())
        return VBA_NVME_INVALID_LOG;
    if (length > config.maxTransfer || entry.dw13 != 0 ||
        entry.dw12 > page.size())
        return VBA_NVME_INVALID_FIELD;
    command.data.assign(page.begin() + entry.dw12, page.end());
    command.data.resize(length);
    return VBA_NVME_OK;
}

// No feature can be changed: Set Features succeeds only if it asks for what
// the controller does anyway, so that no setting is silently ignored.
Status
AdminCommands::feature(Command &command) const
{
    const vba_nvme_command &entry = command.entry;
    switch (entry.dw10 & 0xFF) {
    case 0x07: // Number of queues: all of them, whatever the host asks for.
        command.result = (config.queues - 1) * 0x10001;
        return VBA_NVME_OK;
    case 0x06: // Volatile write cache: on, if there is one.
        command.result = config.writeCache;
        return config.writeCache != 0 &&
                       (entry.opcode == VBA_NVME_GET_FEATURES ||
                        entry.dw11 == 1)
                   ? VBA_NVME_OK
                   : VBA_NVME_INVALID_FIELD;
    case 0x0B: // Asynchronous events: none ever occurs.
        return VBA_NVME_OK;
    case 0x01: // Arbitration: bursts of one.
    case 0x02: // Power management: state 0.
    case 0x05: // Error recovery: no time limit.
    case 0x08: // Interrupt coalescing: off.
    case 0x0A: // Write atomicity.
        return entry.opcode == VBA_NVME_GET_FEATURES || entry.dw11 == 0
                   ? VBA_NVME_OK
                   : VBA_NVME_INVALID_FIELD;
    default:
        return VBA_NVME_INVALID_FIELD;
    }
}

} // namespace vbasim::nvme
