// SPDX-License-Identifier: BSD-3-Clause

#include "workloads/engines/engine.h"

#include <errno.h>

struct engine_setup
engine_set_up(const struct workload *workload, int fd, uint64_t job,
              uint64_t depth, uint64_t bytes)
{
    struct io *ios = allocate(depth * sizeof *ios);
    for (uint32_t i = 0; i < depth; ++i)
        ios[i] = (struct io){.buffer = allocate(bytes), .index = i};
    return (struct engine_setup){fd, job, workload->jobs, depth, bytes, ios};
}

struct engine *
engine_start(const struct engine_setup *setup)
{
    static const struct
    {
        const char *path;
        struct engine *(*start)(const struct engine_setup *);
    } engines[] = {
        {"libaio", libaio_start},
        {"io_uring", uring_start},
        {"passthru", passthru_start},
        {"raw", raw_start},
    };
    for (size_t i = 0; i < sizeof engines / sizeof *engines; ++i) {
        if (setting_is("path", engines[i].path))
            return engines[i].start(setup);
    }
    return posix_start(setup);
}

void
engine_expect(const struct engine *engine, const struct io *io, long result)
{
    if (result < 0)
        errno = (int)-result;
    expect_whole(result, engine->setup.bytes, io->access.offset);
}
