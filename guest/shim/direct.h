// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/shim/buffers.h"
#include "guest/shim/ring.h"

// Turns requests into the drive's commands.

struct transfer
{
    struct ring *ring;
    const struct vba_fmap *map;
    const struct buffers *buffers;
    uint64_t offset;
    size_t length;
};

enum outcome
{
    DONE,
    REFUSED, // the drive reported an error
    BAD_ADDRESS,
};

enum outcome direct_read(const struct transfer *transfer);

// Reads any block that it covers only in part. The caller keeps other writes
// away from those. Past `file_size`, blocks are known to be zero.
enum outcome direct_write(const struct transfer *transfer, uint64_t file_size);

enum outcome direct_flush(struct ring *ring);
