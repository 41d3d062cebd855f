// SPDX-License-Identifier: BSD-3-Clause
#pragma once

// Workers are numbered over all processes, with `threads` to each.

#include <pthread.h>

#include "tests/guest/check.h"

enum
{
    MOST_WORKERS = 32,
};

// Runs one process's workers to their end. The first is the calling thread.
static inline void
run_workers(void *(*work)(void *), long process, long threads)
{
    pthread_t others[MOST_WORKERS] = {0};
    for (long i = 1; i < threads; ++i)
        CHECK(pthread_create(&others[i], NULL, work,
                             (void *)(process * threads + i)) == 0);
    work((void *)(process * threads));
    for (long i = 1; i < threads; ++i)
        pthread_join(others[i], NULL);
}

static inline void
expect_children_to_succeed(void)
{
    for (int status = 0; wait(&status) > 0;)
        CHECK(status == 0);
}
