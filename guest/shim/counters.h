// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdint.h>

#include "guest/abi/counters.h"

extern struct vba_counters counters;
extern __thread uint64_t *thread_counts;

// Maps the counters of a tenant, given by its number in decimal. Until this is
// called, and if it fails, counts go unreported.
void counters_share(const char *tenant);

void counters_take_set(void) __attribute__((cold));

static inline void
count(enum vba_counter counter, uint64_t amount)
{
    __atomic_fetch_add(&thread_counts[counter], amount, __ATOMIC_RELAXED);
}

// For just after a command is issued, when the thread has time to spare.
static inline void
count_command(void)
{
    if (thread_counts == counters.sets[0].counts)
        counters_take_set();
    count(VBA_COMMANDS, 1);
}
