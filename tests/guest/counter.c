// SPDX-License-Identifier: BSD-3-Clause

// counter THREADS STRIDE: each thread adds atomically to a byte of its own.
// The bytes lie STRIDE apart. It prints the slowest thread's nanoseconds for
// an addition.

#include <time.h>

#include "tests/guest/workers.h"
#include "workloads/cores.h"

enum
{
    ADDITIONS = 2000,
};

static cpu_set_t cores;
static long threads, stride, ready;
static _Alignas(64) char counters[MOST_WORKERS * 64];
static double times[MOST_WORKERS];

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
    const double start = nanoseconds();
    for (int i = 0; i < ADDITIONS; ++i)
        __atomic_fetch_add(&counters[own * stride], 1, __ATOMIC_RELAXED);
    times[own] = (nanoseconds() - start) / ADDITIONS;
    return NULL;
}

int
main(int argc, char **argv)
{
    CHECK(argc == 3);
    threads = strtol(argv[1], NULL, 10);
    stride = strtol(argv[2], NULL, 10);
    cores = cores_of_tenant();
    run_workers(work, 0, threads);
    double slowest = 0;
    for (long i = 0; i < threads; ++i)
        slowest = times[i] > slowest ? times[i] : slowest;
    printf("%f\n", slowest);
    return 0;
}
