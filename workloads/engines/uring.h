// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <liburing.h>

#include "workloads/engines/engine.h"

// What path=io_uring and path=passthru share: a ring with the io_uring.* keys.
struct uring
{
    struct engine engine;
    struct io_uring ring;
    bool sq_poll;
    bool fixed_buffers;
    bool has_reaped;
    // The result of a request that succeeds.
    int success;
};

// Fills in all but engine.queue and `success`.
void uring_open(struct uring *uring, const struct engine_setup *setup,
                unsigned flags);
