// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "workloads/support.h"

// An access path, as our own programs drive it. To add one, write its start
// function in a file here, and list it in engine.c. A failure ends the
// program.

struct io
{
    char *buffer;
    struct access access;
    uint32_t index; // among the engine's
    uint64_t start; // the caller's
};

struct engine_setup
{
    int fd; // of the file, opened with O_DIRECT
    uint64_t job;
    uint64_t jobs;
    uint64_t depth;
    uint64_t bytes; // of every request
    struct io *ios; // `depth` of them, with their buffers
};

// Each engine's own state starts with this.
struct engine
{
    struct engine_setup setup;
    void (*queue)(struct engine *engine, struct io *io);
    // Submits what is queued, waits for `count` requests to end, and puts them
    // in `ended`. Any others stay under way, as they do in fio.
    void (*exchange)(struct engine *engine, size_t count, struct io **ended);
};

struct engine_setup engine_set_up(const struct workload *workload, int fd,
                                  uint64_t job, uint64_t depth,
                                  uint64_t bytes);

// Starts the engine of the key `path`.
struct engine *engine_start(const struct engine_setup *setup);

struct engine *posix_start(const struct engine_setup *setup);
struct engine *libaio_start(const struct engine_setup *setup);
struct engine *uring_start(const struct engine_setup *setup);
struct engine *passthru_start(const struct engine_setup *setup);
struct engine *raw_start(const struct engine_setup *setup);

// Checks a result that is a count of bytes, or an error number below 0.
void engine_expect(const struct engine *engine, const struct io *io,
                   long result);
