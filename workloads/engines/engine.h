// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <sched.h>

#include "workloads/buffers.h"

// An engine makes the requests of our own programs on one access path. To add
// one, write its start function in a new file here, and name it there with
// REGISTER_ENGINE. An engine that fails ends the program.

struct io
{
    char *buffer; // it may be another for each request
    struct access access;
    uint32_t index; // its place in engine_setup.ios
    // These two are the caller's.
    uint64_t arrival;
    uint64_t start;
};

struct engine_setup
{
    int fd;               // of the file, opened with O_DIRECT
    int spare_core;       // for a kernel's thread that polls for the job
    cpu_set_t idle_cores; // the tenant's that have no job and no such thread
    uint64_t depth;
    uint64_t bytes; // of every request
    struct io *ios; // `depth` of them, with their buffers
    struct window *buffers;
};

// Each engine keeps its state in a structure whose first member is this.
struct engine
{
    struct engine_setup setup;
    // Prepares a request. It need not be submitted before the next exchange.
    void (*queue)(struct engine *engine, struct io *io);
    // Submits what is queued, waits for `count` requests to end, and puts them
    // in `ended`. Any others stay under way, as they do in fio.
    void (*exchange)(struct engine *engine, size_t count, struct io **ended);
    // Puts up to `most` requests that have ended in `ended`, without waiting,
    // and returns how many. Only an open loop at depth needs it.
    size_t (*poll)(struct engine *engine, size_t most, struct io **ended);
};

// Allocates a job's requests and their buffers.
struct engine_setup engine_set_up(const struct workload *workload, int fd,
                                  uint64_t job, uint64_t depth,
                                  uint64_t bytes);

// Starts the engine that the key `path` names. A path with no engine of its
// name, such as sync or bypassd, gets the engine "posix".
struct engine *engine_start(const struct engine_setup *setup);

struct engine_kind
{
    const char *name;
    struct engine *(*start)(const struct engine_setup *setup);
    struct engine_kind *next;
};

void engine_register(struct engine_kind *kind);

// Registers a file's engine under a name, before main() runs.
#define REGISTER_ENGINE(NAME, START)                                          \
    __attribute__((constructor)) static void register_##START(void)           \
    {                                                                         \
        static struct engine_kind kind = {NAME, START, NULL};                 \
        engine_register(&kind);                                               \
    }

// Checks a result that is a count of bytes, or an error number below 0.
void engine_expect(const struct engine *engine, const struct io *io,
                   long result);
