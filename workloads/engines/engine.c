// SPDX-License-Identifier: BSD-3-Clause

#include "workloads/engines/engine.h"

#include <errno.h>

#include "workloads/cores.h"

static struct engine_kind *kinds;
static cpu_set_t cores;

__attribute__((constructor)) static void
find_cores(void)
{
    cores = cores_of_tenant();
}

struct engine_setup
engine_set_up(const struct workload *workload, int fd, uint64_t job,
              uint64_t depth, uint64_t bytes)
{
    struct window *buffers = buffers_create(workload, job, depth, bytes);
    struct io *ios = allocate(depth * sizeof *ios);
    for (uint32_t i = 0; i < depth; ++i)
        ios[i] = (struct io){.buffer = buffers_take(buffers), .index = i};
    cpu_set_t idle = cores;
    for (uint64_t i = 0; i < 2 * (uint64_t)workload->jobs; ++i)
        CPU_CLR(core_at(&cores, i), &idle);
    const int spare = core_at(&cores, workload->jobs + job);
    return (struct engine_setup){fd, spare, idle, depth, bytes, ios, buffers};
}

static struct engine_kind *
find(const char *name)
{
    struct engine_kind *kind = kinds;
    while (kind && strcmp(kind->name, name) != 0)
        kind = kind->next;
    return kind;
}

void
engine_register(struct engine_kind *kind)
{
    if (find(kind->name))
        errx(2, "two engines are named %s", kind->name);
    kind->next = kinds;
    kinds = kind;
}

struct engine *
engine_start(const struct engine_setup *setup)
{
    const struct engine_kind *kind = find(setting("path")) ?: find("posix");
    if (!kind)
        errx(2, "path=%s has no engine in this program", setting("path"));
    return kind->start(setup);
}

void
engine_expect(const struct engine *engine, const struct io *io, long result)
{
    if (result < 0)
        errno = (int)-result;
    expect_whole(result, engine->setup.bytes, io->access.offset);
}
