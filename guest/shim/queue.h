// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/shim/ring.h"

// Each thread has a queue of its own, from its first request to its end.

enum
{
    // Requests left to the kernel before asking again for a queue or a
    // channel.
    QUEUE_PATIENCE = 256,
};

bool queue_start(void);

// Returns NULL if the drive has none to give. `fd` is a file on that drive.
struct ring *queue_of_thread(int fd, uint32_t drive);
