// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/spread.h"

#include <stdio.h>
#include <unistd.h>

#include "guest/abi/window.h"
#include "guest/shim/options.h"
#include "guest/shim/unforked.h"

static size_t
page_bytes(void)
{
    return uses_huge_pages ? WINDOW_HUGE_PAGE : PATTERN_BLOCK;
}

static size_t
own_bytes(const struct window *window)
{
    return sizeof *window + window->count * sizeof *window->numbers;
}

// A child of fork() must not share the pages, or they would become read-only.
struct window *
spread_open(void)
{
    if (!window_size)
        return NULL;
    const struct window plan =
        window_plan(window_size, window_request, 1, gettid());
    const size_t bytes = window_bytes(&plan, page_bytes());
    struct window *window = unforked_memory(own_bytes(&plan));
    // Linux leaves it to the CPU to mark a private huge page dirty, and gem5's
    // never does.
    const int kind = uses_huge_pages ? MAP_SHARED | MAP_HUGETLB : MAP_PRIVATE;
    void *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, kind | MAP_ANONYMOUS, -1, 0);
    if (!window || memory == MAP_FAILED ||
        madvise(memory, bytes, MADV_DONTFORK) != 0) {
        dprintf(STDERR_FILENO,
                "vbasim: no memory for the buffers; raise guest.memory\n");
        _exit(1);
    }
    *window = plan;
    window_dirty(window, memory, page_bytes());
    window_place(window, (uintptr_t)memory, (uint32_t *)(window + 1));
    return window;
}

void
spread_close(struct window *window)
{
    if (!window)
        return;
    munmap((void *)window->base, window_bytes(window, page_bytes()));
    munmap(window, own_bytes(window));
}

char *
spread_take(struct window *window, size_t length)
{
    if (!window || length > window->stride || window->free == 0)
        return NULL;
    return (char *)window_address(window, window_take(window));
}

void
spread_give(struct window *window, const char *buffer)
{
    const uint64_t number =
        window ? ((uintptr_t)buffer - window->base) / window->stride : 0;
    if (window && number < window->count)
        window_give(window, number);
}

void
spread_move_on(struct ring *ring, size_t length)
{
    spread_give(ring->window, ring->buffer);
    ring->buffer =
        spread_take(ring->window, length) ?: ring->base + VBA_QUEUE_BUFFER;
    ring_list_pages(ring_list(ring), ring->buffer, length);
}
