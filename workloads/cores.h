// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

// Init gives a tenant its cores as its affinity. Call this before pinning
// anything.
static inline cpu_set_t
cores_of_tenant(void)
{
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    return cores;
}

// Returns the index-th core of `cores`, and wraps round if there are too few.
static inline int
core_at(const cpu_set_t *cores, uint64_t index)
{
    uint64_t skipped = index % CPU_COUNT(cores);
    int core = 0;
    while (!CPU_ISSET(core, cores) || skipped-- > 0)
        ++core;
    return core;
}

// Pins the calling thread. Returns false, with errno set, on failure.
static inline bool
pin_to_core(const cpu_set_t *cores, uint64_t index)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(core_at(cores, index), &only);
    return sched_setaffinity(0, sizeof only, &only) == 0;
}
