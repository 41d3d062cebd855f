// SPDX-License-Identifier: BSD-3-Clause
#pragma once

// Where the classic memory system puts what a device reads and writes. gem5
// gives a device's requests the task DMA, and these parts go by that.

#include <map>
#include <memory>

#include "mem/cache/cache.hh"
#include "mem/cache/noncoherent_cache.hh"
#include "mem/cache/tags/partitioning_policies/partition_manager.hh"
#include "params/VbaDmaPartitions.hh"
#include "params/VbaRootComplex.hh"
#include "params/VbaSharedCache.hh"

namespace gem5
{

/// A cache that may have no way for a line. In atomic mode gem5 would keep
/// such a line until after the next access, which could then miss its data.
template <class Base>
class VbaPassingCache : public Base
{
  protected:
    using Base::Base;

    Cycles handleAtomicReqMiss(PacketPtr packet, CacheBlk *&block,
                               PacketList &writebacks) override
    {
        const Cycles latency =
            Base::handleAtomicReqMiss(packet, block, writebacks);
        if (block == this->tempBlock && block->isValid())
            BaseCache::evictBlock(block, writebacks);
        return latency;
    }
};

/// A device must own a line to write it, and only a cache can own one. This
/// cache says of the lines that it passes on that a device wrote them.
class VbaRootComplex : public VbaPassingCache<Cache>
{
  public:
    explicit VbaRootComplex(const VbaRootComplexParams &params)
        : VbaPassingCache(params)
    {}

  private:
    PacketPtr evictBlock(CacheBlk *block) override;
};

/// Sorts packets into the partitions that VbaCaches.py gives ways to.
class VbaDmaPartitions : public partitioning_policy::PartitionManager
{
  public:
    explicit VbaDmaPartitions(const VbaDmaPartitionsParams &params)
        : PartitionManager(params), ofWrites(params.device_writes),
          ofReads(params.device_reads)
    {}

    std::uint64_t readPacketPartitionID(PacketPtr packet) const override;

  private:
    const std::uint64_t ofWrites;
    const std::uint64_t ofReads;
};

/// The last-level cache, behind the memory bus.
class VbaSharedCache : public VbaPassingCache<NoncoherentCache>
{
  public:
    explicit VbaSharedCache(const VbaSharedCacheParams &params)
        : VbaPassingCache(params), keepsDma(params.keeps_dma)
    {}

  private:
    bool access(PacketPtr packet, CacheBlk *&block, Cycles &latency,
                PacketList &writebacks) override;
    void recvTimingResp(PacketPtr packet) override;

    const bool keepsDma;
    /// Writes that came while their lines were on the way from memory.
    std::map<Addr, std::unique_ptr<Packet>> overtaking;
};

} // namespace gem5
