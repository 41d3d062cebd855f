// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/nvme/queues.hh"

namespace vbasim::nvme
{
namespace
{

/// How far a ring's index must advance from `count` to reach `slot`.
std::uint64_t
distance(std::uint64_t count, std::uint32_t slot, std::uint32_t entries)
{
    return (slot + entries - count % entries) % entries;
}

template <class Map>
std::vector<QueueId>
transferIds(Archive &archive, const Map &queues)
{
    std::vector<QueueId> ids;
    ids.reserve(queues.size());
    for (const auto &[id, queue] : queues)
        ids.push_back(id);
    archive.sequence(ids);
    return ids;
}

} // namespace

bool
CompletionQueue::setHead(std::uint32_t head)
{
    const std::uint64_t next = consumed + distance(consumed, head, entries);
    if (head >= entries || next > posted)
        return false;
    consumed = next;
    return true;
}

bool
SubmissionQueue::setTail(std::uint32_t tail, Time when)
{
    const std::uint64_t next = announced + distance(announced, tail, entries);
    if (tail >= entries || next - taken >= entries)
        return false;
    rung.resize(entries);
    for (; announced < next; ++announced)
        rung[announced % entries] = when;
    return true;
}

Queues::Queues(Engine &engine, const SsdConfig &config, Statistics &stats)
    : commandEnded(engine),
      arbitration(engine, "ssd",
                  config.arbitration == "auto" ? "round_robin"
                                               : config.arbitration,
                  config, stats)
{}

bool
Queues::announce(QueueId id, std::uint32_t tail, Time when)
{
    const auto found = submission.find(id);
    if (found == submission.end() || !found->second.setTail(tail, when))
        return false;
    flag(id);
    return true;
}

void
Queues::flag(QueueId id)
{
    if (id >= flagged.size())
        flagged.resize(id + 1);
    flagged.set(id);
}

const SubmissionQueue *
Queues::ifReady(QueueId id)
{
    const auto found = submission.find(id);
    if (found == submission.end() || found->second.closing ||
        found->second.taken >= found->second.announced) {
        flagged.reset(id);
        return nullptr;
    }
    return completion.at(found->second.completions).hasRoom() ? &found->second
                                                              : nullptr;
}

std::optional<QueueId>
Queues::arbitrate()
{
    for (std::size_t id = flagged.find_first(); id < flagged.size();
         id = flagged.find_next(id)) {
        if (const SubmissionQueue *queue = ifReady(id))
            arbitration.enter(
                {static_cast<QueueId>(id),
                 usesPriorities ? queue->priority : VBASIM_CLASS_MEDIUM,
                 queue->rung[queue->taken % queue->entries]});
    }
    return arbitration.decide();
}

Task<>
Queues::close(QueueId id)
{
    SubmissionQueue &queue = submission.at(id);
    queue.closing = true;
    while (queue.inProgress > 0)
        co_await commandEnded.wait();
    submission.erase(id);
}

void
Queues::transferState(Archive &archive)
{
    archive.fixed("whether ssd.arbitration has priorities",
                  offersPriorities() ? 1 : 0);
    archive(usesPriorities);
    for (const QueueId id : transferIds(archive, completion)) {
        CompletionQueue &queue = completion[id];
        archive(queue.base, queue.entries, queue.vector, queue.posted,
                queue.consumed);
    }
    for (const QueueId id : transferIds(archive, submission)) {
        SubmissionQueue &queue = submission[id];
        archive(queue.base, queue.entries, queue.completions, queue.pasid,
                queue.takesVbas, queue.priority, queue.announced, queue.taken);
        archive.sequence(queue.rung);
        flag(id);
    }
}

} // namespace vbasim::nvme
