// SPDX-License-Identifier: BSD-3-Clause

// An arbitration policy: the most pressing class always goes first, and within
// it the oldest command. docs/parts.md shows how to build and use it.

#include <stddef.h>

#include "ssd_channels/arbitration/vbasim_arbiter.h"

static const char *
open_arbiter(const struct vbasim_weights *weights)
{
    (void)weights;
    return NULL;
}

static uint32_t
choose(const struct vbasim_contender *contenders, uint32_t count)
{
    const struct vbasim_contender *best = contenders;
    for (const struct vbasim_contender *each = best; each < contenders + count;
         ++each) {
        if (each->priority != best->priority ? each->priority < best->priority
                                             : each->since_ps < best->since_ps)
            best = each;
    }
    return best - contenders;
}

static void
close_arbiter(void)
{}

const struct vbasim_arbiter *
vbasim_arbiter_entry(void)
{
    static const struct vbasim_arbiter calls = {
        VBASIM_ARBITER_VERSION, open_arbiter, choose, close_arbiter};
    return &calls;
}
