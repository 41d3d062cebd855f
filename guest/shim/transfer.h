// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/shim/buffers.h"
#include "guest/shim/descriptors.h"

// Bytes to move between a file and the program, by either design.

struct transfer
{
    int fd;
    struct descriptor *descriptor;
    struct buffers buffers;
    uint64_t offset;
    size_t length;
    bool is_durable; // on a queue, its writes have Force Unit Access
    // One of these is set.
    struct ring *ring;
    struct channel *channel;
};

enum outcome
{
    DONE,
    REFUSED, // the drive or the kernel reported an error
    BAD_ADDRESS,
    UNDER_WAY,
};
