// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/shim/flight.h"

// One try at serving a request without the kernel.

// ext4 accepts any offset up to here.
#define SAFE_OFFSET ((int64_t)1 << 43)

// Direct I/O to an NVMe drive needs a buffer aligned to this.
#define BUFFER_ALIGNMENT 4U

struct request
{
    int fd;
    bool write;
    struct buffers buffers;
    bool positioned; // it uses the file's position, and not `offset`
    int64_t offset;
    int options; // RWF_*
    // Bytes by which an attempt has moved the position on. It has then set
    // `offset`, and cleared `positioned`.
    size_t claimed;
    // Only for an asynchronous request, which is attempted until it ends.
    struct flight *flight;
    bool returns_early;
};

struct attempt
{
    enum
    {
        SERVED,
        PENDING,
        AT_END,   // a read that has nothing to return
        STALE,    // fmap() must be called again
        FALLBACK, // the kernel must serve it
        INVALID,  // the kernel will reject it, or has nothing to do
    } kind;
    enum vba_counter reason; // unless a further attempt serves it
    size_t length;
    long sync; // the system call that must follow, or 0
};

// The descriptor is in use and direct, and the buffers have been measured.
struct attempt attempt_request(struct descriptor *descriptor,
                               struct request *request);
