// SPDX-License-Identifier: BSD-3-Clause

// Makes a list of requests one at a time, and times its reads and writes. The
// first few are untimed, and get what happens only once out of the way. In
// the background, it repeats the others until it is stopped.

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "workloads/pace.h"
#include "workloads/support.h"

// analysis/vbasim/_machine/workloads/replay.py writes these.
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

static void
perform(const struct request *request, struct pace *pace)
{
    if (request->action == SYNC || request->action == DATASYNC) {
        if ((request->action == SYNC ? fsync : fdatasync)(fd) != 0)
            err(1, "syncing");
        return;
    }
    const off_t offset = (off_t)request->offset;
    const uint64_t start = now();
    const ssize_t moved = request->action == WRITE
                              ? pwrite(fd, buffer, request->length, offset)
                              : pread(fd, buffer, request->length, offset);
    const uint64_t end = now();
    expect_whole(moved, request->length, offset);
    pace_record(pace,
                (struct access){request->offset, request->action == WRITE}, 0,
                start, end);
}

// Returns false if it was told to stop.
static bool
replay(const struct request *requests, size_t count, struct pace *pace)
{
    const uint64_t started = now();
    for (const struct request *each = requests; each < requests + count;
         ++each) {
        if (each->action <= WRITE && !pace_next(pace))
            return false;
        if (each->due_ns && now() < started + each->due_ns)
            sleep_until(started + each->due_ns);
        perform(each, pace);
    }
    return true;
}

int
main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: replayer FILE REQUESTS UNTIMED TIMED");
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
    struct pace *pace = pace_of_only_job(strtoull(argv[4], NULL, 10));
    // By default, Linux may end a sleep 50 us late.
    prctl(PR_SET_TIMERSLACK, 1);

    timing_start();
    for (size_t i = 0; i < untimed; ++i)
        perform(&requests[i], pace);
    control_begin();
    control_under_way();
    pace_begin(pace);
    while (replay(requests + untimed, count - untimed, pace) &&
           control_is_background()) {
    }
    pace_end(pace);
    control_end();
    paces_report(pace);
    return 0;
}
