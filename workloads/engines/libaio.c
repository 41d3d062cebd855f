// SPDX-License-Identifier: BSD-3-Clause

// Linux's native asynchronous I/O.

#include <errno.h>
#include <libaio.h>

#include "workloads/engines/engine.h"

struct aio
{
    struct engine engine;
    io_context_t context;
    struct iocb *blocks;
    struct iocb **queued;
    long count; // of those queued
    struct io_event *events;
};

static void
queue(struct engine *engine, struct io *io)
{
    struct aio *aio = (struct aio *)engine;
    struct iocb *block = &aio->blocks[io->index];
    (io->access.write ? io_prep_pwrite : io_prep_pread)(
        block, engine->setup.fd, io->buffer, engine->setup.bytes,
        (long long)io->access.offset);
    block->data = io;
    aio->queued[aio->count++] = block;
}

static long
checked(long result, const char *call)
{
    if (result < 0 && result != -EINTR)
        errx(1, "%s: %s", call, strerror((int)-result));
    return result < 0 ? 0 : result;
}

static size_t
collect(struct aio *aio, size_t least, size_t most, struct io **ended)
{
    const long found = checked(
        io_getevents(aio->context, (long)least, (long)most, aio->events, NULL),
        "io_getevents");
    for (long i = 0; i < found; ++i) {
        ended[i] = aio->events[i].data;
        engine_expect(&aio->engine, ended[i], (long)aio->events[i].res);
    }
    return found;
}

static void
exchange(struct engine *engine, size_t count, struct io **ended)
{
    struct aio *aio = (struct aio *)engine;
    for (long sent = 0; sent < aio->count;)
        sent += checked(
            io_submit(aio->context, aio->count - sent, aio->queued + sent),
            "io_submit");
    aio->count = 0;

    for (size_t found = 0; found < count;)
        found += collect(aio, count - found, count - found, ended + found);
}

static size_t
poll_once(struct engine *engine, size_t most, struct io **ended)
{
    return collect((struct aio *)engine, 0, most, ended);
}

static struct engine *
start(const struct engine_setup *setup)
{
    struct aio *aio = allocate(sizeof *aio);
    *aio =
        (struct aio){.engine = {*setup, queue, exchange, poll_once},
                     .blocks = allocate(setup->depth * sizeof *aio->blocks),
                     .queued = allocate(setup->depth * sizeof(void *)),
                     .events = allocate(setup->depth * sizeof *aio->events)};
    checked(io_setup((int)setup->depth, &aio->context), "io_setup");
    return &aio->engine;
}

REGISTER_ENGINE("libaio", start)
