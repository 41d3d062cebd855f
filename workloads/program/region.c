// SPDX-License-Identifier: BSD-3-Clause

#include "workloads/program/region.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "guest/abi/samples.h"
#include "guest/runtime/control.h"
#include "guest/runtime/shared.h"
#include "workloads/timing.h"

#define THREADS_COUNTER "workload.threads"

static struct calls *calls;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t started;

// Of the libraries that ask to start first, the last one loaded does. That
// must be the shim.
struct calls *
region_prepare(void)
{
    char *path = NULL;
    char *libraries = NULL;
    struct stat here;
    if (asprintf(&path, "/run/calls.%u", control_tenant()) < 0 ||
        asprintf(&libraries, CALLS_LIBRARY " %s", getenv("LD_PRELOAD") ?: "") <
            0 ||
        !(calls = map_shared(path, O_CREAT, sizeof *calls)) ||
        stat(".", &here) != 0 || setenv(CALLS_VARIABLE, path, 1) != 0 ||
        setenv("LD_PRELOAD", libraries, 1) != 0)
        err(1, "preparing to time calls");
    calls->tenant = control_tenant();
    calls->drive = here.st_dev;
    free(path);
    free(libraries);
    return calls;
}

bool
region_begin(void)
{
    pthread_mutex_lock(&lock);
    const bool is_next = !started;
    if (is_next) {
        timing_start();
        control_begin();
        started = now();
        __atomic_store_n(&calls->in_region, true, __ATOMIC_SEQ_CST);
    }
    pthread_mutex_unlock(&lock);
    return is_next;
}

static void
report(uint64_t finished)
{
    uint64_t bytes[2] = {0};
    for (int set = 0; set < CALL_SETS; ++set) {
        for (int i = 0; i < 2; ++i)
            bytes[i] += calls->sets[set].bytes[i];
    }
    control_total(VBA_READ_COUNTER, bytes[VBA_SAMPLE_READ]);
    control_total(VBA_WRITTEN_COUNTER, bytes[VBA_SAMPLE_WRITE]);
    control_total(THREADS_COUNTER, calls->threads);
    timing_report(started, finished);
}

bool
region_end(void)
{
    pthread_mutex_lock(&lock);
    const bool is_next = calls->in_region;
    if (is_next) {
        __atomic_store_n(&calls->in_region, false, __ATOMIC_SEQ_CST);
        const uint64_t finished = now();
        control_end();
        report(finished);
    }
    pthread_mutex_unlock(&lock);
    return is_next;
}
