// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/abi/window.h"
#include "workloads/support.h"

// A job's buffers, as workload.buffer_window and workload.huge_pages have
// them.

static inline struct window *
buffers_create(const struct workload *workload, uint64_t job, uint64_t depth,
               uint64_t bytes)
{
    struct window *window = allocate(sizeof *window);
    *window = window_plan(workload->window, bytes, depth,
                          pattern_seed(workload, job));
    void *memory = NULL;
    if (workload->huge_pages) {
        // The IOMMU needs it dirty, which on gem5 only a shared one is.
        memory = mmap(NULL, window_bytes(window, WINDOW_HUGE_PAGE),
                      PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
        if (memory == MAP_FAILED)
            errx(1, "out of huge pages; raise guest.memory");
        window_dirty(window, memory, WINDOW_HUGE_PAGE);
    } else {
        memory = allocate(window_bytes(window, PATTERN_BLOCK));
    }
    window_place(window, (uintptr_t)memory,
                 allocate(window->count * sizeof *window->numbers));
    return window;
}

static inline char *
buffers_take(struct window *window)
{
    if (!window->free)
        errx(1, "out of buffers; raise workload.buffer_window");
    return (char *)window_address(window, window_take(window));
}

// Returns the buffer for the next request, in exchange for the last one's.
static inline char *
buffers_renew(struct window *window, char *buffer)
{
    if (!window->spreads)
        return buffer;
    window_give(window, ((uintptr_t)buffer - window->base) / window->stride);
    return buffers_take(window);
}
