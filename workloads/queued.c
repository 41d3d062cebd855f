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

static void
prepare(struct requester *requester, struct io *io)
{
    io->access = pattern_next(&requester->pattern);
    io->buffer = buffers_renew(requester->engine->setup.buffers, io->buffer);
}

static void
record(struct pace *pace, struct io *const *ended, size_t count)
{
    const uint64_t end = count ? now() : 0;
    for (size_t i = 0; i < count; ++i)
        pace_record(pace, ended[i]->access, ended[i]->arrival, ended[i]->start,
                    end);
}

// Each turn submits a batch, and waits only if the next would find no room.
// The clock is read once on each side of it.
static void
run_closed(struct requester *requester, struct pace *pace)
{
    struct engine *engine = requester->engine;
    uint64_t idle = requester->depth;
    uint64_t next = pace_take(pace, requester->batch);
    while (next || idle < requester->depth) {
        const uint64_t batch = next;
        struct io **chosen = &requester->idle[idle -= batch];
        for (uint64_t i = 0; i < batch; ++i)
            prepare(requester, chosen[i]);
        next = pace_take(pace, requester->batch);
        const uint64_t room =
            next ?: MIN(idle + requester->batch, requester->depth);

        const uint64_t start = now();
        for (uint64_t i = 0; i < batch; ++i) {
            chosen[i]->start = start;
            engine->queue(engine, chosen[i]);
        }
        const size_t found = room > idle ? room - idle : 0;
        engine->exchange(engine, found, chosen);
        record(pace, chosen, found);
        idle += found;
    }
}

// It submits a request as soon as one is due and has room. While the next may
// come due, it polls for the others' ends, and otherwise it waits for them.
static void
run_open(struct requester *requester, struct pace *pace)
{
    struct engine *engine = requester->engine;
    const uint64_t depth = requester->depth;
    if (depth > 1 && !engine->poll)
        errx(2,
             "path=%s cannot poll, so workload.rate needs workload.iodepth=1",
             setting("path"));
    bool has_next = pace_next(pace);
    for (uint64_t idle = depth; has_next || idle < depth;) {
        size_t found = 1;
        if (has_next && (idle == depth || (idle && pace_is_due(pace)))) {
            struct io *io = requester->idle[--idle];
            prepare(requester, io);
            io->arrival = pace_await(pace);
            io->start = now();
            engine->queue(engine, io);
            engine->exchange(engine, found = idle == 0,
                             &requester->idle[idle]);
            record(pace, &requester->idle[idle], found);
            has_next = pace_next(pace);
        } else {
            if (has_next)
                found =
                    engine->poll(engine, depth - idle, &requester->idle[idle]);
            else
                engine->exchange(engine, found, &requester->idle[idle]);
            record(pace, &requester->idle[idle], found);
        }
        idle += found;
    }
}

void
requests_run(struct requester *requester, struct pace *pace)
{
    if (pace_is_open(pace))
        run_open(requester, pace);
    else
        run_closed(requester, pace);
}
