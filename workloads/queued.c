// SPDX-License-Identifier: BSD-3-Clause

// Requests through an engine, a batch at a time.

#include <sys/param.h>

#include "workloads/engines/engine.h"
#include "workloads/requests.h"

struct requester
{
    struct engine *engine;
    struct pattern pattern;
    uint64_t depth;
    uint64_t batch;
    struct io **idle; // a stack, which is full between runs
};

int
requests_open(const struct workload *workload, const char *path)
{
    return open_direct(path, pattern_start(workload, 0).writes);
}

struct requester *
requester_start(const struct workload *workload, int fd, uint64_t job)
{
    const struct engine_setup setup =
        engine_set_up(workload, fd, job, workload->iodepth, workload->bs);
    struct requester *requester = allocate(sizeof *requester);
    *requester =
        (struct requester){engine_start(&setup), pattern_start(workload, job),
                           setup.depth, setting_number("workload.batch"),
                           allocate(setup.depth * sizeof(void *))};
    for (uint64_t i = 0; i < setup.depth; ++i)
        requester->idle[i] = &setup.ios[i];
    return requester;
}

// Each turn submits a batch, and waits only if the next would find no room.
// The clock is read once on each side of it.
void
requests_run(struct requester *requester, uint64_t count, uint64_t *latencies,
             uint64_t *ends)
{
    struct engine *engine = requester->engine;
    uint64_t idle = requester->depth;
    for (uint64_t issued = 0, ended = 0; ended < count;) {
        const uint64_t batch = MIN(requester->batch, count - issued);
        struct io **chosen = &requester->idle[idle -= batch];
        for (uint64_t i = 0; i < batch; ++i)
            chosen[i]->access = pattern_next(&requester->pattern);
        issued += batch;
        const uint64_t room =
            issued < count ? MIN(requester->batch, count - issued)
                           : MIN(idle + requester->batch, requester->depth);

        const uint64_t start = now();
        for (uint64_t i = 0; i < batch; ++i) {
            chosen[i]->start = start;
            engine->queue(engine, chosen[i]);
        }
        const size_t found = room > idle ? room - idle : 0;
        engine->exchange(engine, found, chosen);
        const uint64_t end = found ? now() : 0;
        for (size_t i = 0; i < found; ++i)
            requests_record(ended++, chosen[i]->start, end, latencies, ends);
        idle += found;
    }
}
