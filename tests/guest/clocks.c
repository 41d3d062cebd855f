// SPDX-License-Identifier: BSD-3-Clause

// clocks THREADS ROUNDS: a clock that is read after another core has read it
// is never earlier. It prints how many such readings followed another core's.

#include "tests/guest/workers.h"
#include "workloads/cores.h"
#include "workloads/timing.h"

static long rounds;
static cpu_set_t cores;
static pthread_barrier_t start;
static uint64_t latest; // the time, and in the low byte who read it
static long handovers;

static void *
work(void *worker)
{
    const uint64_t own = (uint64_t)worker;
    CHECK(pin_to_core(&cores, own));
    pthread_barrier_wait(&start);
    for (long round = 0; round < rounds; ++round) {
        // Other cores get their turns here.
        now();
        const uint64_t seen = __atomic_load_n(&latest, __ATOMIC_ACQUIRE);
        const uint64_t time = now();
        CHECK(time >= seen >> 8);
        __atomic_store_n(&latest, time << 8 | own, __ATOMIC_RELEASE);
        __atomic_fetch_add(&handovers, (seen & 0xFF) != own, __ATOMIC_RELAXED);
    }
    return NULL;
}

int
main(int argc, char **argv)
{
    CHECK(argc == 3);
    const long threads = strtol(argv[1], NULL, 10);
    rounds = strtol(argv[2], NULL, 10);
    cores = cores_of_tenant();
    pthread_barrier_init(&start, NULL, threads);
    run_workers(work, 0, threads);
    printf("%ld\n", handovers);
    return 0;
}
