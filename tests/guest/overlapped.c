// SPDX-License-Identifier: BSD-3-Clause

// overlapped THREADS DEPTH ROUNDS: the asynchronous calls give what pread()
// and pwrite() would. It passes without the shim too.

#include <fcntl.h>

#include "tests/guest/either_way.h"
#include "tests/guest/workers.h"

enum
{
    PAGE = 4096,
    REGION = 10 * PAGE, // each request in flight has one to itself
    MOST_DEPTH = 128,
};

struct slot
{
    struct vba_async io;
    char data[REGION];
    char expected[REGION];
    size_t skip;
    size_t length;
};

static long depth, rounds;
static int fd;

static void
start(struct slot *slot, off_t region)
{
    slot->length = 1 + below(below(2) ? 100 : REGION - 1);
    slot->skip = below(REGION - slot->length);
    const off_t offset = region + (off_t)slot->skip;
    start_either_way(&slot->io, fd, slot->data, slot->expected + slot->skip,
                     slot->length, offset);
}

static void
finish(struct slot *slot)
{
    for (int tries = (int)below(3); tries > 0; --tries)
        vba_async_test(&slot->io);
    CHECK(vba_async_wait(&slot->io) == (ssize_t)slot->length &&
          vba_async_test(&slot->io));
    CHECK(memcmp(slot->data, slot->expected + slot->skip, slot->length) == 0);
}

// Requests are waited for in any order, with synchronous ones in between, even
// while they hold all the tags that they can.
static void *
work(void *worker)
{
    generator.state = (uint64_t)worker << 32;
    struct slot *slots = calloc(depth, sizeof *slots);
    CHECK(slots);
    const off_t base = (long)worker * depth * REGION;
    for (long i = 0; i < depth; ++i)
        start(&slots[i], base + i * REGION);
    for (long round = 0; round < rounds; ++round) {
        const long i = (long)below(depth);
        finish(&slots[i]);
        CHECK(pread(fd, slots[i].data, REGION, base + i * REGION) == REGION &&
              memcmp(slots[i].data, slots[i].expected, REGION) == 0);
        start(&slots[i], base + i * REGION);
    }
    for (long i = 0; i < depth; ++i)
        finish(&slots[i]);
    free(slots);
    return NULL;
}

static void
expect_error(struct vba_async *io, int error)
{
    errno = 0;
    CHECK(vba_async_wait(io) == -1 && errno == error);
}

static void
try_the_edges(void)
{
    static char data[2 * PAGE];
    struct vba_async io;
    const int small = open("small", O_RDWR | O_CREAT | O_TRUNC, 0644);
    vba_pwrite_async(&io, small, "appended", 8, 0);
    CHECK(vba_async_wait(&io) == 8);
    vba_pread_async(&io, small, data, sizeof data, 2);
    CHECK(vba_async_wait(&io) == 6 && memcmp(data, "pended", 6) == 0);
    vba_pread_async(&io, small, data, 1, 8);
    CHECK(vba_async_wait(&io) == 0 && lseek(small, 0, SEEK_CUR) == 0);
    vba_pread_async(&io, small, data, 1, -1);
    expect_error(&io, EINVAL);
    vba_pread_async(&io, -1, data, 1, 0);
    expect_error(&io, EBADF);
    vba_pread_async(&io, small, (void *)8, 1, 0);
    expect_error(&io, EFAULT);
    vba_pwrite_async(&io, open("small", O_RDONLY), data, 1, 0);
    expect_error(&io, EBADF);

    // The file shrinks under a read, which may come before that or after.
    vba_pread_async(&io, small, data, 8, 0);
    CHECK(ftruncate(small, 3) == 0);
    const ssize_t length = vba_async_wait(&io);
    CHECK((length == 3 || length == 8) && memcmp(data, "app", 3) == 0);

    vba_pread_async(&io, small, data, 3, 0);
    const bool was_under_way = !io.finished;
    const pid_t child = start_child();
    if (child == 0) {
        if (was_under_way)
            expect_error(&io, ECANCELED);
        _exit(pread(small, data, 3, 0) != 3);
    }
    CHECK(status_of(child) == 0 && vba_async_wait(&io) == 3);
}

int
main(int argc, char **argv)
{
    CHECK(argc == 4);
    const long threads = strtol(argv[1], NULL, 10);
    depth = strtol(argv[2], NULL, 10);
    rounds = strtol(argv[3], NULL, 10);
    CHECK(depth <= MOST_DEPTH);
    fd = open("workload.dat", O_RDWR);
    run_workers(work, 0, threads);
    try_the_edges();
    return 0;
}
