// SPDX-License-Identifier: BSD-3-Clause

// recycled ROUNDS: blocks pass from one open file to another while threads use
// both. A process then has rights to those blocks again, so only the shim's
// care keeps an old extent from showing the wrong file.

#include <fcntl.h>

#include "tests/guest/workers.h"

enum
{
    SIZE = 4 * 4096,
    READERS = 2,
};

static int files[2];
static long rounds;
static bool ended;

static void
expect_only_its_own(int which)
{
    char data[SIZE];
    const ssize_t length = pread(files[which], data, SIZE, 0);
    CHECK(length >= 0);
    for (ssize_t i = 0; i < length; i += 512)
        CHECK(data[i] == 'a' + which || data[i] == 0);
}

// ext4 uses freed blocks again once the journal has their release.
static void
pass_blocks_to(int which, long round)
{
    char data[SIZE];
    const int other = files[!which];
    memset(data, 'a' + which, SIZE);
    CHECK((round % 4 < 2
               ? ftruncate(other, 0) || ftruncate(other, SIZE)
               : fallocate(other, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                           0, SIZE)) == 0);
    CHECK(fsync(other) == 0 && pwrite(files[which], data, SIZE, 0) == SIZE);
    char found[SIZE];
    CHECK(pread(files[which], found, SIZE, 0) == SIZE &&
          memcmp(found, data, SIZE) == 0);
    expect_only_its_own(!which);
}

static void *
work(void *worker)
{
    for (long round = 0; !worker && round < rounds; ++round)
        pass_blocks_to((int)(round % 2), round);
    if (!worker)
        __atomic_store_n(&ended, true, __ATOMIC_RELAXED);
    while (!__atomic_load_n(&ended, __ATOMIC_RELAXED))
        expect_only_its_own((long)worker % 2);
    return NULL;
}

int
main(int argc, char **argv)
{
    CHECK(argc == 2);
    rounds = strtol(argv[1], NULL, 10);
    // With nothing else free, each file gets what the other has lost.
    files[0] = open("a", O_RDWR | O_CREAT, 0644);
    files[1] = open("b", O_RDWR | O_CREAT, 0644);
    const int filler = open("filler", O_RDWR | O_CREAT, 0644);
    CHECK(fallocate(files[1], 0, 0, SIZE) == 0);
    off_t size = 0;
    for (off_t step = 1 << 30; step >= 4096; step /= 2) {
        while (fallocate(filler, FALLOC_FL_KEEP_SIZE, size, step) == 0)
            size += step;
    }
    run_workers(work, 0, 1 + READERS);
    return 0;
}
