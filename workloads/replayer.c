// SPDX-License-Identifier: BSD-3-Clause

// Makes a list of requests one at a time, and times its reads and writes. The
// first few are untimed, and get what happens only once out of the way.

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest/runtime/control.h"
#include "workloads/support.h"
#include "workloads/timing.h"

// analysis/vbasim/_workloads/replay.py writes these.
enum action
{
    READ,
    WRITE,
    SYNC,
    DATASYNC,
};

struct request
{
    uint64_t due_ns; // from the first timed request
    uint64_t offset;
    uint32_t length;
    uint32_t action;
};

static int fd;
static char *buffer;

static const struct request *
map_requests(const char *path, size_t *count)
{
    struct stat status;
    const int list = open(path, O_RDONLY);
    if (list < 0 || fstat(list, &status) != 0)
        err(1, "%s", path);
    *count = status.st_size / sizeof(struct request);
    const struct request *requests = mmap(NULL, status.st_size, PROT_READ,
                                          MAP_SHARED | MAP_POPULATE, list, 0);
    if (requests == MAP_FAILED)
        err(1, "%s", path);
    return requests;
}

// Returns whether it is a read or a write, and so has a latency.
static bool
perform(const struct request *request, uint64_t *latency_ps)
{
    if (request->action == SYNC || request->action == DATASYNC) {
        if ((request->action == SYNC ? fsync : fdatasync)(fd) != 0)
            err(1, "syncing");
        return false;
    }
    const off_t offset = (off_t)request->offset;
    const uint64_t start = now();
    const ssize_t moved = request->action == WRITE
                              ? pwrite(fd, buffer, request->length, offset)
                              : pread(fd, buffer, request->length, offset);
    *latency_ps = (now() - start) * PS_PER_NS;
    expect_whole(moved, request->length, offset);
    return true;
}

static void
sleep_until(uint64_t ns)
{
    const struct timespec due = {(time_t)(ns / NS_PER_S),
                                 (long)(ns % NS_PER_S)};
    if (now() < ns)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

int
main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: replayer FILE REQUESTS UNTIMED");
    if (!control_open())
        err(1, "opening the control port");
    size_t count = 0;
    const struct request *requests = map_requests(argv[2], &count);
    const size_t untimed = strtoull(argv[3], NULL, 10);
    size_t longest = PATTERN_BLOCK;
    bool writes = false;
    for (size_t i = 0; i < count; ++i) {
        longest = MAX(longest, requests[i].length);
        writes |= requests[i].action == WRITE;
    }
    fd = open_direct(argv[1], writes);
    buffer = allocate(longest);
    uint64_t *samples = allocate((count + 1) * sizeof *samples);
    // By default, Linux may end a sleep 50 us late.
    prctl(PR_SET_TIMERSLACK, 1);

    timing_start();
    for (size_t i = 0; i < untimed; ++i)
        perform(&requests[i], samples);
    control_begin();
    const uint64_t started = now();
    size_t timed = 0;
    for (size_t i = untimed; i < count; ++i) {
        if (requests[i].due_ns)
            sleep_until(started + requests[i].due_ns);
        timed += perform(&requests[i], &samples[timed]);
    }
    const uint64_t elapsed = now() - started;
    control_end();
    timing_report(elapsed);
    control_send(VBA_STREAM_SAMPLES, samples, timed * sizeof *samples);
    free(samples);
    return 0;
}
