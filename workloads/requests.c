// SPDX-License-Identifier: BSD-3-Clause

#include "workloads/requests.h"

#include <err.h>
#include <stdlib.h>
#include <sys/param.h>

#include "guest/include/vbasim/async.h"
#include "workloads/timing.h"

struct slot
{
    char *buffer;
    off_t offset;
    uint64_t start;
    struct vba_async io;
};

void *
allocate(size_t size)
{
    void *memory = NULL;
    if (posix_memalign(&memory, PATTERN_BLOCK, size) != 0)
        errx(1, "out of memory; raise guest.memory");
    return memset(memory, 0xA5, size);
}

struct requester
requester_start(const struct workload *workload, int fd, uint64_t job)
{
    struct slot *slots = allocate(workload->iodepth * sizeof *slots);
    for (uint64_t i = 0; i < workload->iodepth; ++i)
        slots[i].buffer = allocate(workload->bs);
    return (struct requester){workload, fd, pattern_start(workload, job),
                              slots};
}

static void
expect_whole(ssize_t moved, size_t length, off_t offset)
{
    if (moved < 0)
        err(1, "request at offset %ld", offset);
    if ((size_t)moved != length)
        errx(1, "the file ends at offset %ld, before workload.file_size",
             offset + moved);
}

void
requests_prime(const struct requester *requester)
{
    const struct workload *workload = requester->workload;
    char *block = allocate(PATTERN_BLOCK);
    for (uint64_t i = 0; i < workload->extents; ++i) {
        const uint64_t offset =
            pattern_extent(workload, i).logical * PATTERN_BLOCK;
        expect_whole(pread(requester->fd, block, PATTERN_BLOCK, (off_t)offset),
                     MIN(PATTERN_BLOCK, workload->file_size - offset),
                     (off_t)offset);
    }
    free(block);
}

static void
record(uint64_t index, uint64_t start, uint64_t end, uint64_t *latencies,
       uint64_t *ends)
{
    if (latencies)
        latencies[index] = (end - start) * PS_PER_NS;
    if (ends)
        ends[index] = end;
}

static void
run_one_by_one(struct requester *requester, uint64_t count,
               uint64_t *latencies, uint64_t *ends)
{
    const int fd = requester->fd;
    const size_t length = requester->workload->bs;
    char *buffer = requester->slots[0].buffer;
    for (uint64_t i = 0; i < count; ++i) {
        const struct access access = pattern_next(&requester->pattern);
        const off_t offset = (off_t)access.offset;
        const uint64_t start = now();
        const ssize_t moved = access.write ? pwrite(fd, buffer, length, offset)
                                           : pread(fd, buffer, length, offset);
        const uint64_t end = now();
        expect_whole(moved, length, offset);
        record(i, start, end, latencies, ends);
    }
}

// It waits for the oldest request, and starts another in its place.
static void
run_overlapped(struct requester *requester, uint64_t count,
               uint64_t *latencies, uint64_t *ends)
{
    const uint64_t depth = requester->workload->iodepth;
    const size_t length = requester->workload->bs;
    for (uint64_t i = 0; i < count + depth; ++i) {
        struct slot *slot = &requester->slots[i % depth];
        if (i >= depth) {
            const ssize_t moved = vba_async_wait(&slot->io);
            record(i - depth, slot->start, now(), latencies, ends);
            expect_whole(moved, length, slot->offset);
        }
        if (i >= count)
            continue;
        const struct access access = pattern_next(&requester->pattern);
        slot->offset = (off_t)access.offset;
        slot->start = now();
        if (access.write)
            vba_pwrite_async(&slot->io, requester->fd, slot->buffer, length,
                             slot->offset);
        else
            vba_pread_async(&slot->io, requester->fd, slot->buffer, length,
                            slot->offset);
    }
}

void
requests_run(struct requester *requester, uint64_t count, uint64_t *latencies,
             uint64_t *ends)
{
    if (requester->workload->iodepth == 1)
        run_one_by_one(requester, count, latencies, ends);
    else
        run_overlapped(requester, count, latencies, ends);
}
