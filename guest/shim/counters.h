// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdint.h>

#include "guest/abi/counters.h"

extern uint64_t *counters;

// Until this is called, and if it fails, counts go unreported.
void counters_share(void);

static inline void
count(enum vba_counter counter, uint64_t amount)
{
    __atomic_fetch_add(&counters[counter], amount, __ATOMIC_RELAXED);
}
