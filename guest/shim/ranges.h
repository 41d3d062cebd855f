// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Serialises partial writes (BypassD section 4.5.1): a write waits for those
// under way that share a block with it, if either is exclusive.

struct range
{
    uint64_t inode;
    uint64_t first; // in blocks
    uint64_t last;
    bool exclusive;
    // The lock's own.
    bool listed;
    struct range *next;
};

bool ranges_start(void);
void range_lock(struct range *range);
void range_unlock(struct range *range);
