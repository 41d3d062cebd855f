// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

// Pins the calling thread to the index-th core of `cores`, and wraps round if
// there are too few. Init gives a tenant its cores as its affinity, so read
// that before pinning anything. Returns false, with errno set, on failure.
static inline bool
pin_to_core(const cpu_set_t *cores, uint64_t index)
{
    uint64_t skipped = index % CPU_COUNT(cores);
    int core = 0;
    while (!CPU_ISSET(core, cores) || skipped-- > 0)
        ++core;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(core, &only);
    return sched_setaffinity(0, sizeof only, &only) == 0;
}
