// SPDX-License-Identifier: BSD-3-Clause

// marked COUNT [THREADS]: marks a region, in which it makes a known number of
// calls on the drive among others that are not. With THREADS, each of those
// only reads. With a COUNT of 0 it marks nothing, and prints the nanoseconds
// that a read takes it.

#include <pthread.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "guest/include/vbasim/region.h"
#include "workloads/support.h"
#include "workloads/timing.h"

enum
{
    BLOCK = 4096,
    MOST_THREADS = 32,
    TRIALS = 2000,
};

static int fd;
static long count;

static void *
read_blocks(void *unused)
{
    char *block = allocate(BLOCK);
    for (long i = 0; i < count; ++i)
        expect_whole(pread(fd, block, BLOCK, i * BLOCK), BLOCK, i * BLOCK);
    free(block);
    return unused;
}

static void
read_in_threads(long wanted)
{
    pthread_t threads[MOST_THREADS];
    for (long i = 0; i < wanted; ++i)
        pthread_create(&threads[i], NULL, read_blocks, NULL);
    for (long i = 0; i < wanted; ++i)
        pthread_join(threads[i], NULL);
}

static void
make_each_kind(char *block)
{
    const struct iovec part = {block, BLOCK};
    for (long i = 0; i < count; ++i) {
        expect_whole(read(fd, block, BLOCK), BLOCK, 0);
        expect_whole(preadv2(fd, &part, 1, 0, RWF_HIPRI), BLOCK, 0);
        expect_whole(pwritev(fd, &part, 1, BLOCK), BLOCK, BLOCK);
    }
    read_blocks(NULL);
    if (fdatasync(fd) != 0)
        err(1, "syncing");
    if (fork() == 0)
        _exit(pread(fd, block, BLOCK, 0) != BLOCK);
    wait(NULL);

    // None of these is a request.
    if (pread(fd, block, BLOCK, 1L << 40) != 0 ||
        pread(fd, block, BLOCK, -1) != -1 || errno != EINVAL)
        errx(1, "a read that moves nothing has gone wrong");
    const int twin = dup(fd);
    expect_whole(pread(twin, block, 0, 0), 0, 0);
    dup2(open("/dev/zero", O_RDONLY), twin);
    expect_whole(read(twin, block, BLOCK), BLOCK, 0);
}

int
main(int argc, char **argv)
{
    fd = open_direct("workload.dat", true);
    count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    const long threads = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    char *block = allocate(BLOCK);
    expect_whole(pread(fd, block, BLOCK, 0), BLOCK, 0);
    if (count == 0) {
        count = TRIALS;
        const uint64_t start = now();
        read_blocks(NULL);
        printf("%lu\n", (now() - start) / TRIALS);
    } else {
        vba_region_begin();
        if (threads > 0 && threads <= MOST_THREADS)
            read_in_threads(threads);
        else
            make_each_kind(block);
        vba_region_end();
        read_blocks(NULL);
    }
    free(block);
    return 0;
}
