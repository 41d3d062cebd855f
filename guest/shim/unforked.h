// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stddef.h>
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
