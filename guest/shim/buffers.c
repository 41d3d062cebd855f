// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/buffers.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <x86intrin.h>

#include "guest/shim/counters.h"
#include "guest/shim/signals.h"

// Linux moves no more in one call.
static const size_t MOST_BYTES = 0x7FFFF000;
static const uintptr_t USER_END = ((uintptr_t)1 << 47) - 4096;

struct copy
{
    const struct buffers *buffers;
    size_t skip;
    char *ours;
    size_t length;
    bool to_program;
};

static bool
guarded(bool (*step)(void *), void *argument)
{
    sigjmp_buf recovery;
    volatile bool worked = false;
    if (sigsetjmp(recovery, false) == 0) {
        signal_state.recovery = &recovery;
        worked = step(argument);
    }
    signal_state.recovery = NULL;
    return worked;
}

static __attribute__((noinline)) bool
measure(void *argument)
{
    struct buffers *buffers = argument;
    for (int i = 0; i < buffers->count; ++i) {
        const struct iovec part = buffers->parts[i];
        if (part.iov_len > MOST_BYTES - buffers->length ||
            (uintptr_t)part.iov_base > USER_END - part.iov_len)
            return false;
        buffers->length += part.iov_len;
        buffers->address_bits |= (uintptr_t)part.iov_base;
        buffers->length_bits |= part.iov_len;
    }
    return true;
}

bool
buffers_measure(struct buffers *buffers)
{
    if (buffers->parts_are_ours)
        return measure(buffers);
    return buffers->count >= 0 && buffers->count <= IOV_MAX &&
           guarded(measure, buffers);
}

static __attribute__((noinline)) bool
copy(void *argument)
{
    struct copy rest = *(struct copy *)argument;
    const uint64_t start = __rdtsc();
    for (int i = 0; i < rest.buffers->count && rest.length > 0; ++i) {
        const struct iovec part = rest.buffers->parts[i];
        const size_t skip = MIN(rest.skip, part.iov_len);
        const size_t length = MIN(rest.length, part.iov_len - skip);
        char *theirs = (char *)part.iov_base + skip;
        memcpy(rest.to_program ? theirs : rest.ours,
               rest.to_program ? rest.ours : theirs, length);
        rest.skip -= skip;
        rest.ours += length;
        rest.length -= length;
    }
    count(VBA_COPY_TICKS, __rdtsc() - start);
    return rest.length == 0;
}

bool
buffers_copy(const struct buffers *buffers, size_t skip, char *ours,
             size_t length, bool to_program)
{
    return guarded(copy,
                   &(struct copy){buffers, skip, ours, length, to_program});
}
