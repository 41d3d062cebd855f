// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/gem5/dma_caches.hh"

#include "mem/cache/tags/base.hh"

namespace gem5
{
namespace
{

bool
isOfDevice(PacketPtr packet)
{
    return packet->req->taskId() == context_switch_task_id::DMA;
}

std::unique_ptr<Packet>
copyOf(PacketPtr writeback)
{
    auto copy = std::make_unique<Packet>(writeback->req, writeback->cmd);
    copy->allocate();
    copy->setData(writeback->getConstPtr<std::uint8_t>());
    return copy;
}

} // namespace

PacketPtr
VbaRootComplex::evictBlock(CacheBlk *block)
{
    const PacketPtr packet = Cache::evictBlock(block);
    if (packet)
        packet->req->taskId(context_switch_task_id::DMA);
    return packet;
}

std::uint64_t
VbaDmaPartitions::readPacketPartitionID(PacketPtr packet) const
{
    if (!isOfDevice(packet))
        return 0;
    return packet->isWriteback() ? ofWrites : ofReads;
}

// To write a whole line, a cache needs only the bus's leave. So the write can
// get here before a core's earlier read of that line has come from memory.
bool
VbaSharedCache::access(PacketPtr packet, CacheBlk *&block, Cycles &latency,
                       PacketList &writebacks)
{
    const bool overtakes =
        packet->isWriteback() &&
        mshrQueue.findMatch(packet->getAddr(), packet->isSecure());
    const bool passes =
        packet->isWriteback() && isOfDevice(packet) && !keepsDma;
    if (!overtakes && !passes)
        return NoncoherentCache::access(packet, block, latency, writebacks);

    Cycles lookup(0);
    if (CacheBlk *const stale = tags->accessBlock(packet, lookup))
        invalidateBlock(stale);
    latency = calculateTagOnlyLatency(packet->headerDelay, lookup);
    if (overtakes)
        overtaking[packet->getAddr()] = copyOf(packet);
    else
        writebacks.push_back(copyOf(packet).release());
    return true;
}

void
VbaSharedCache::recvTimingResp(PacketPtr packet)
{
    auto newer = overtaking.extract(packet->getAddr());
    if (newer)
        packet->setData(newer.mapped()->getConstPtr<std::uint8_t>());
    NoncoherentCache::recvTimingResp(packet);
    if (newer)
        allocateWriteBuffer(newer.mapped().release(),
                            clockEdge(forwardLatency));
}

} // namespace gem5
