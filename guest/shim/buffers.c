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

enum
{
    JUMP_WORDS = 5,
};

// The compiler's own setjmp costs a tenth of the C library's instructions.
static __attribute__((noinline)) bool
copy_guarded(void *to, const void *from, size_t length)
{
    void *recovery[JUMP_WORDS];
    if (__builtin_setjmp(recovery)) {
        signal_state.recovery = NULL;
        return false;
    }
    signal_state.recovery = recovery;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    memcpy(to, from, length);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    signal_state.recovery = NULL;
    return true;
}

static bool
fetch_part(const struct buffers *buffers, int index, struct iovec *part)
{
    if (!buffers->parts_are_ours)
        return copy_guarded(part, &buffers->parts[index], sizeof *part);
    *part = buffers->parts[index];
    return true;
}

bool
buffers_measure(struct buffers *buffers)
{
    if (buffers->count < 0 || buffers->count > IOV_MAX)
        return false;
    for (int i = 0; i < buffers->count; ++i) {
        struct iovec part;
        if (!fetch_part(buffers, i, &part) ||
            part.iov_len > MOST_BYTES - buffers->length ||
            (uintptr_t)part.iov_base > USER_END - part.iov_len)
            return false;
        buffers->length += part.iov_len;
        buffers->address_bits |= (uintptr_t)part.iov_base;
        buffers->length_bits |= part.iov_len;
    }
    return true;
}

bool
buffers_copy(const struct buffers *buffers, size_t skip, char *ours,
             size_t length, bool to_program)
{
    const uint64_t start = __rdtsc();
    for (int i = 0; i < buffers->count && length > 0; ++i) {
        struct iovec part;
        if (!fetch_part(buffers, i, &part))
            return false;
        const size_t skipped = MIN(skip, part.iov_len);
        const size_t moved = MIN(length, part.iov_len - skipped);
        char *theirs = (char *)part.iov_base + skipped;
        if (!copy_guarded(to_program ? theirs : ours,
                          to_program ? ours : theirs, moved))
            return false;
        skip -= skipped;
        ours += moved;
        length -= moved;
    }
    count(VBA_COPY_TICKS, __rdtsc() - start);
    return length == 0;
}
