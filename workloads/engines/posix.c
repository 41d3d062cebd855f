// SPDX-License-Identifier: BSD-3-Clause

// pread() and pwrite(), at a depth of one: path=sync, and those with the shim.

#include <unistd.h>

#include "workloads/engines/engine.h"

static void
queue(struct engine *engine, struct io *io)
{
    const struct engine_setup *setup = &engine->setup;
    const off_t offset = (off_t)io->access.offset;
    expect_whole(io->access.write
                     ? pwrite(setup->fd, io->buffer, setup->bytes, offset)
                     : pread(setup->fd, io->buffer, setup->bytes, offset),
                 setup->bytes, offset);
}

static void
exchange(struct engine *engine, size_t count, struct io **ended)
{
    if (count)
        *ended = engine->setup.ios;
}

static struct engine *
start(const struct engine_setup *setup)
{
    struct engine *engine = allocate(sizeof *engine);
    *engine = (struct engine){*setup, queue, exchange, NULL};
    return engine;
}

REGISTER_ENGINE("posix", start)
