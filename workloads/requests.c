// SPDX-License-Identifier: BSD-3-Clause

// Requests by pread() and pwrite(), or by the shim's asynchronous calls.

#include "workloads/requests.h"

#include "guest/include/vbasim/async.h"
#include "workloads/buffers.h"

struct slot
{
    char *buffer;
    struct access access;
    uint64_t arrival;
    uint64_t start;
    struct vba_async io;
};

struct requester
{
    const struct workload *workload;
    int fd;
    struct pattern pattern;
    struct window *buffers;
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
    struct window *buffers =
        buffers_create(workload, job, workload->iodepth, workload->bs);
    struct slot *slots = allocate(workload->iodepth * sizeof *slots);
    for (uint64_t i = 0; i < workload->iodepth; ++i)
        slots[i].buffer = buffers_take(buffers);
    struct requester *requester = allocate(sizeof *requester);
    *requester = (struct requester){workload, fd, pattern_start(workload, job),
                                    buffers, slots};
    return requester;
}

static void
run_one_by_one(struct requester *requester, struct pace *pace)
{
    const int fd = requester->fd;
    const size_t length = requester->workload->bs;
    char *buffer = requester->slots[0].buffer;
    while (pace_next(pace)) {
        const struct access access = pattern_next(&requester->pattern);
        const off_t offset = (off_t)access.offset;
        buffer = buffers_renew(requester->buffers, buffer);
        const uint64_t arrival = pace_await(pace);
        const uint64_t start = now();
        const ssize_t moved = access.write ? pwrite(fd, buffer, length, offset)
                                           : pread(fd, buffer, length, offset);
        const uint64_t end = now();
        expect_whole(moved, length, offset);
        pace_record(pace, access, arrival, start, end);
    }
    requester->slots[0].buffer = buffer;
}

static void
start_request(struct requester *requester, struct slot *slot,
              const struct pace *pace)
{
    const size_t length = requester->workload->bs;
    slot->access = pattern_next(&requester->pattern);
    slot->buffer = buffers_renew(requester->buffers, slot->buffer);
    slot->arrival = pace_await(pace);
    slot->start = now();
    if (slot->access.write)
        vba_pwrite_async(&slot->io, requester->fd, slot->buffer, length,
                         (off_t)slot->access.offset);
    else
        vba_pread_async(&slot->io, requester->fd, slot->buffer, length,
                        (off_t)slot->access.offset);
}

// It starts a request as soon as one is due and has room. Meanwhile it looks
// for the end of the oldest.
static void
run_overlapped(struct requester *requester, struct pace *pace)
{
    const uint64_t depth = requester->workload->iodepth;
    bool has_next = depth > 0 && pace_next(pace);
    for (uint64_t issued = 0, ended = 0; has_next || ended < issued;) {
        const bool may_start = has_next && issued - ended < depth;
        struct slot *oldest = &requester->slots[ended % depth];
        if (may_start && (issued == ended || pace_is_due(pace))) {
            start_request(requester, &requester->slots[issued++ % depth],
                          pace);
            has_next = pace_next(pace);
        } else if (!may_start || vba_async_test(&oldest->io)) {
            const ssize_t moved = vba_async_wait(&oldest->io);
            pace_record(pace, oldest->access, oldest->arrival, oldest->start,
                        now());
            expect_whole(moved, requester->workload->bs,
                         oldest->access.offset);
            ++ended;
        }
    }
}

void
requests_run(struct requester *requester, struct pace *pace)
{
    if (requester->workload->iodepth == 1)
        run_one_by_one(requester, pace);
    else
        run_overlapped(requester, pace);
}
