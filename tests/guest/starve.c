// SPDX-License-Identifier: BSD-3-Clause

// starve READERS: while threads keep reading through one descriptor, another
// replaces it, which needs the shim's lock for writing. It prints the most
// reads that any one thread ended during a replacement.

#include "tests/guest/workers.h"
#include "workloads/cores.h"

enum
{
    BLOCK = 4096,
    REPLACEMENTS = 5,
    // A starved writer fails the test, and does not hang it.
    MOST_READS = 1500,
};

static long readers;
static int fd;
static cpu_set_t cores;
static long reads[MOST_WORKERS];
static bool is_over;

static long
reads_of(long reader)
{
    return __atomic_load_n(&reads[reader], __ATOMIC_RELAXED);
}

static void
replace(void)
{
    const int other = open("workload.dat", O_RDONLY);
    long most = 0;
    for (int round = 0; round < REPLACEMENTS; ++round) {
        long before[MOST_WORKERS] = {0};
        for (long i = 1; i <= readers; ++i) {
            for (const long seen = reads_of(i);
                 reads_of(i) < seen + 2 && seen < MOST_READS - 2;) {
            }
        }
        for (long i = 1; i <= readers; ++i)
            before[i] = reads_of(i);
        CHECK(dup2(other, fd) == fd);
        for (long i = 1; i <= readers; ++i)
            most = reads_of(i) - before[i] > most ? reads_of(i) - before[i]
                                                  : most;
    }
    __atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
    printf("%ld\n", most);
}

static void *
work(void *worker)
{
    const long number = (long)worker;
    char block[BLOCK];
    CHECK(pin_to_core(&cores, number));
    if (number == 0)
        replace();
    while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED) &&
           reads_of(number) < MOST_READS) {
        CHECK(pread(fd, block, BLOCK, number * BLOCK) == BLOCK);
        __atomic_fetch_add(&reads[number], 1, __ATOMIC_RELAXED);
    }
    return NULL;
}

int
main(int argc, char **argv)
{
    CHECK(argc == 2);
    readers = strtol(argv[1], NULL, 10);
    CHECK(readers < MOST_WORKERS);
    cores = cores_of_tenant();
    fd = open("workload.dat", O_RDONLY);
    run_workers(work, 0, readers + 1);
    return 0;
}
