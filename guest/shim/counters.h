// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdint.h>

#include "guest/abi/counters.h"

extern uint64_t *counters;

// Maps the counters of a tenant, given by its number in decimal. Until this is
// called, and if it fails, counts go unreported.
void counters_share(const char *tenant);

static inline void
count(enum vba_counter counter, uint64_t amount)
{
    __atomic_fetch_add(&counters[counter], amount, __ATOMIC_RELAXED);
}
