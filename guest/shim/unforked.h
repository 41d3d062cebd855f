// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

// Returns zeroed memory that is zero again in a child of fork(), or NULL. A
// child inherits neither mappings nor queues, and so starts afresh, whichever
// call made it and whatever other threads were doing.
static inline void *
unforked_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED || madvise(memory, size, MADV_WIPEONFORK) != 0)
        return NULL;
    return memory;
}

// Returns a number for this process that differs from every ancestor's. It is
// kept in `unforked`, which is such memory, and `last` is ordinary memory.
static inline uint64_t
unforked_number(uint64_t *unforked, uint64_t *last)
{
    uint64_t unset = 0;
    __atomic_compare_exchange_n(unforked, &unset,
                                __atomic_add_fetch(last, 1, __ATOMIC_RELAXED),
                                false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return *unforked;
}
