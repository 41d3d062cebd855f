// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/buffers.h"

#include <limits.h>
#include <sys/param.h>
#include <x86intrin.h>

#include "guest/abi/driver.h"
#include "guest/shim/counters.h"

#define QUOTED(text) #text
#define EXPANDED(macro) QUOTED(macro)

// Linux moves no more in one call.
static const size_t MOST_BYTES = 0x7FFFF000;
static const uintptr_t USER_END = ((uintptr_t)1 << 47) - 4096;

// The driver resumes a copy that meets a bad address at label 1, as
// VBA_CATCHES_FAULTS describes. memcpy() leaves those registers alone.
bool copy_guarded(void *to, const void *from, size_t length);
// clang-format off
__asm__(".pushsection .text\n"
        ".globl copy_guarded; .hidden copy_guarded\n"
        "copy_guarded:\n"
        "push %r13; push %r14; push %r15\n"
        "lea 1f(%rip), %r14; mov %rsp, %r15\n"
        "movabs $" EXPANDED(VBA_CATCHES_FAULTS) ", %r13\n"
        "call *memcpy@GOTPCREL(%rip)\n"
        "1: test %r13, %r13; setnz %al\n"
        "pop %r15; pop %r14; pop %r13; ret\n"
        ".popsection");
// clang-format on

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
