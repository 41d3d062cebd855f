// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/shim/ring.h"

// workload.buffer_window and workload.huge_pages: each command of a queue gets
// a DMA buffer from a window of memory, in place of the queue's own.

struct window;

// Returns a window for a new queue, or NULL if the keys ask for none. If
// memory is short it ends the program, whose figures would be of another
// setting.
struct window *spread_open(void);
void spread_close(struct window *window);

// Returns NULL if there is no window, or it has no such buffer free.
char *spread_take(struct window *window, size_t length);
// It ignores a buffer that is not the window's.
void spread_give(struct window *window, const char *buffer);

// For a ring with a window: aims it at the buffer for its next command.
__attribute__((cold, noinline)) void spread_move_on(struct ring *ring,
                                                    size_t length);
