// SPDX-License-Identifier: BSD-3-Clause

// counter THREADS STRIDE: each thread adds atomically to a byte of its own.
// The bytes lie STRIDE apart. It prints the first thread's nanoseconds for an
// addition. That is the median of several batches, since a thread waits for
// nobody while the others start or take an interrupt.

#include <time.h>

#include "tests/guest/workers.h"
#include "workloads/cores.h"

enum
{
    BATCHES = 21,
    ADDITIONS = 100,
};

static cpu_set_t cores;
static long threads, stride, ready;
static _Alignas(64) char counters[MOST_WORKERS * 64];
static _Alignas(64) bool has_ended;
static double times[BATCHES];

static double
nanoseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static void *
work(void *worker)
{
    const long own = (long)worker;
    CHECK(pin_to_core(&cores, own));
    __atomic_fetch_add(&ready, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&ready, __ATOMIC_RELAXED) < threads) {
    }
    while (own != 0 && !__atomic_load_n(&has_ended, __ATOMIC_RELAXED))
        __atomic_fetch_add(&counters[own * stride], 1, __ATOMIC_RELAXED);
    for (int batch = 0; own == 0 && batch < BATCHES; ++batch) {
        const double start = nanoseconds();
        for (int i = 0; i < ADDITIONS; ++i)
            __atomic_fetch_add(counters, 1, __ATOMIC_RELAXED);
        times[batch] = (nanoseconds() - start) / ADDITIONS;
    }
    __atomic_store_n(&has_ended, true, __ATOMIC_RELAXED);
    return NULL;
}

static int
compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) -
           (*(const double *)a < *(const double *)b);
}

int
main(int argc, char **argv)
{
    CHECK(argc == 3);
    threads = strtol(argv[1], NULL, 10);
    stride = strtol(argv[2], NULL, 10);
    cores = cores_of_tenant();
    run_workers(work, 0, threads);
    qsort(times, BATCHES, sizeof *times, compare);
    printf("%f\n", times[BATCHES / 2]);
    return 0;
}
