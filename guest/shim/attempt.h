// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/shim/buffers.h"
#include "guest/shim/descriptors.h"

// One try at serving a request without the kernel.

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
};

struct attempt
{
    enum
    {
        SERVED,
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
struct attempt attempt_request(const struct descriptor *descriptor,
                               struct request *request);
