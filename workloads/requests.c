// SPDX-License-Identifier: BSD-3-Clause

// Requests by pread() and pwrite(), or by the shim's asynchronous calls.

#include "workloads/requests.h"

#include "guest/include/vbasim/async.h"

struct slot
{
    char *buffer;
    off_t offset;
    uint64_t start;
    struct vba_async io;
};

struct requester
{
    const struct workload *workload;
    int fd;
    struct pattern pattern;
    struct slot *slots; // one per request in flight
};

int
requests_open(const struct workload *workload, const char *path)
{
    return open_direct(path, pattern_start(workload, 0).writes);
}

struct requester *
requester_start(const struct workload *workload, int fd, uint64_t job)
{
    struct slot *slots = allocate(workload->iodepth * sizeof *slots);
    for (uint64_t i = 0; i < workload->iodepth; ++i)
        slots[i].buffer = allocate(workload->bs);
    struct requester *requester = allocate(sizeof *requester);
    *requester =
        (struct requester){workload, fd, pattern_start(workload, job), slots};
    return requester;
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
        requests_record(i, start, end, latencies, ends);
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
            requests_record(i - depth, slot->start, now(), latencies, ends);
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
