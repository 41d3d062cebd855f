// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stddef.h>

#include "guest/abi/driver.h"

// Requests sent straight to the drive, on a queue of the calling thread's own.

struct request
{
    int fd;
    bool write;
    char *data;
    size_t length;
    uint64_t offset;
};

enum outcome
{
    DONE,
    REFUSED,  // the drive reported an error
    NO_QUEUE, // none is left, or a signal handler interrupted a request
};

// The range must lie within the file. A write must cover whole blocks.
enum outcome direct_transfer(const struct vba_fmap *map,
                             const struct request *request);
enum outcome direct_flush(const struct vba_fmap *map, int fd);

// A child does not inherit queues.
void direct_after_fork(void);
