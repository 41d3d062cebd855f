// SPDX-License-Identifier: BSD-3-Clause
// A replacement policy that resists scans. It evicts the newest block or
// table, and evicts a page of memory only from a set that holds nothing else.
//
// A program that reads a large file again and again gets no hit from LRU,
// since each block leaves just before it is needed. Under this policy, the
// blocks that came first stay in the cache, and all others share one way.
#include <stdlib.h>

#include "iommu_vba/vbasim_policy.h"

// Added to the rank of every entry that is not a page of memory.
#define EVICT_FIRST (1ULL << 63)

static uint32_t ways;
static uint64_t fills;
// For each way of each set. The entry of the highest rank is the victim.
static uint64_t *ranks;

static const char *
open_policy(const struct vbasim_cache_shape *shape)
{
    ways = shape->ways;
    ranks = calloc((size_t)shape->sets * ways, sizeof *ranks);
    return ranks ? NULL : "there is no memory for the ranks";
}

static void
fill(const struct vbasim_cache_entry *entry)
{
    ranks[(size_t)entry->set * ways + entry->way] =
        ++fills + (entry->kind == VBASIM_CACHED_PAGE ? 0 : EVICT_FIRST);
}

// A hit changes no rank, and a dropped entry's way is filled before it can be
// a victim again.
static void
ignore(const struct vbasim_cache_entry *entry)
{
    (void)entry;
}

static uint32_t
victim(uint32_t set)
{
    const uint64_t *rank = &ranks[(size_t)set * ways];
    uint32_t highest = 0;
    for (uint32_t way = 1; way < ways; ++way) {
        if (rank[way] > rank[highest])
            highest = way;
    }
    return highest;
}

static void
close_policy(void)
{
    free(ranks);
}

const struct vbasim_policy *
vbasim_policy_entry(void)
{
    static const struct vbasim_policy calls = {
        .version = VBASIM_POLICY_VERSION,
        .open = open_policy,
        .fill = fill,
        .hit = ignore,
        .drop = ignore,
        .victim = victim,
        .close = close_policy,
    };
    return &calls;
}
