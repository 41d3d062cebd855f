// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/include/vbasim/async.h"
#include "tests/guest/check.h"

// Starts a read, or a write of random bytes that it also puts in `expected`.
static inline void
start_either_way(struct vba_async *io, int fd, char *data, char *expected,
                 size_t length, off_t offset)
{
    fill_randomly(data, length);
    if (below(2)) {
        memcpy(expected, data, length);
        vba_pwrite_async(io, fd, data, length, offset);
    } else {
        vba_pread_async(io, fd, data, length, offset);
    }
}
