// SPDX-License-Identifier: BSD-3-Clause
// workload.buffer_window: which buffer a request gets, on every host and path.
//
// Each job has a window of its own. It is cut into buffers of whole pages, and
// a request gets one at random from those that no other request is using.
#pragma once

#include "guest/abi/pattern.h"

#define WINDOW_HUGE_PAGE (2U << 20)

struct window
{
    uint64_t base;   // the address of the first buffer
    uint64_t stride; // from one buffer to the next
    uint32_t count;
    uint32_t free;
    uint32_t *numbers; // `count` of them; the first `free` name free buffers
    // Without this, a request gets the buffer that was given back last.
    bool spreads;
    uint64_t state;
};

// Lays out a window for requests of `bytes`. If `size` is 0, it has just the
// buffers that `depth` requests need. The caller then calls window_place().
static inline struct window
window_plan(uint64_t size, uint64_t bytes, uint64_t depth, uint64_t seed)
{
    struct window window;
    memset(&window, 0, sizeof window);
    window.stride =
        (bytes + PATTERN_BLOCK - 1) / PATTERN_BLOCK * PATTERN_BLOCK;
    window.count = (uint32_t)(size ? size / window.stride : depth);
    window.spreads = size != 0;
    // The draws must not follow those that choose the requests' offsets.
    window.state = random_state(~seed);
    return window;
}

// Returns the memory that the window takes, in pages of the given size.
static inline uint64_t
window_bytes(const struct window *window, uint64_t page)
{
    return (window->count * window->stride + page - 1) / page * page;
}

// The IOMMU lets a drive write only to pages that the CPU has written.
static inline void
window_dirty(const struct window *window, void *memory, uint64_t page)
{
    for (uint64_t at = 0; at < window_bytes(window, page); at += page)
        ((volatile char *)memory)[at] = 0;
}

static inline void
window_place(struct window *window, uint64_t base, uint32_t *numbers)
{
    window->base = base;
    window->numbers = numbers;
    window->free = window->count;
    for (uint32_t i = 0; i < window->count; ++i)
        numbers[i] = window->count - 1 - i;
}

// Returns the number of a buffer. One must be free.
static inline uint32_t
window_take(struct window *window)
{
    const uint64_t last = --window->free;
    const uint64_t chosen =
        window->spreads ? random_bits(&window->state) % (last + 1) : last;
    const uint32_t number = window->numbers[chosen];
    window->numbers[chosen] = window->numbers[last];
    return number;
}

static inline void
window_give(struct window *window, uint32_t number)
{
    window->numbers[window->free++] = number;
}

static inline uint64_t
window_address(const struct window *window, uint32_t number)
{
    return window->base + number * window->stride;
}
