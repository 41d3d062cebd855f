// SPDX-License-Identifier: BSD-3-Clause

// neighbours FILE CORES ROUNDS: in each round a thread on each core writes a
// block, and then reads another core's. At the end the kernel reads them all.

#include <sched.h>
#include <sys/syscall.h>

#include "tests/guest/workers.h"

enum
{
    BLOCK = 4096,
};

static int fd;
static long cores;
static long rounds;
static pthread_barrier_t meeting;

static void
fill_as(char *block, long core, long round)
{
    generator = (struct pattern){.state = 1 + round * cores + core};
    fill_randomly(block, BLOCK);
}

static void
expect_block(const char *got, long core, long round)
{
    char expected[BLOCK];
    fill_as(expected, core, round);
    CHECK(memcmp(got, expected, BLOCK) == 0);
}

static void *
work(void *number)
{
    const long core = (long)number;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(core, &own);
    CHECK(sched_setaffinity(0, sizeof own, &own) == 0);
    for (long round = 0; round < rounds; ++round) {
        char block[BLOCK];
        fill_as(block, core, round);
        CHECK(pwrite(fd, block, BLOCK, core * BLOCK) == BLOCK);
        pthread_barrier_wait(&meeting);
        const long other = (core + 1 + round % (cores - 1)) % cores;
        CHECK(pread(fd, block, BLOCK, other * BLOCK) == BLOCK);
        expect_block(block, other, round);
        pthread_barrier_wait(&meeting);
    }
    return NULL;
}

int
main(int argc, char **argv)
{
    CHECK(argc == 4);
    cores = strtol(argv[2], NULL, 10);
    rounds = strtol(argv[3], NULL, 10);
    CHECK(cores > 1 && cores <= MOST_WORKERS);
    fd = open(argv[1], O_RDWR);
    CHECK(pthread_barrier_init(&meeting, NULL, cores) == 0);
    run_workers(work, 0, cores);
    CHECK(close(fd) == 0);

    char *all = aligned_alloc(BLOCK, cores * BLOCK);
    const long direct = syscall(SYS_open, argv[1], O_RDONLY | O_DIRECT);
    CHECK(syscall(SYS_read, direct, all, cores * BLOCK) == cores * BLOCK);
    for (long core = 0; core < cores; ++core)
        expect_block(all + core * BLOCK, core, rounds - 1);
    free(all);
    return 0;
}
