// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "guest/abi/pattern.h"

// Filled, so that no page fault falls in the measurement.
static inline void *
allocate(size_t size)
{
    void *memory = NULL;
    if (posix_memalign(&memory, PATTERN_BLOCK, size) != 0)
        errx(1, "out of memory; raise guest.memory");
    return memset(memory, 0xA5, size);
}

// Zeros, which a process shares with its children. They take memory only as
// they are touched.
static inline void *
allocate_shared(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        errx(1, "out of memory; raise guest.memory");
    return memory;
}

// With workload.file_per_job, job 0 has NAME, job 1 has NAME.1, and so on.
static inline const char *
file_of_job(const char *name, uint64_t job)
{
    char *path = NULL;
    if (job && asprintf(&path, "%s.%lu", name, job) < 0)
        errx(1, "out of memory");
    return job ? path : name;
}

static inline int
open_direct(const char *path, bool writes)
{
    const int fd = open(path, O_DIRECT | (writes ? O_RDWR : O_RDONLY));
    if (fd < 0)
        err(1, "%s", path);
    return fd;
}

static inline void
expect_whole(ssize_t moved, size_t length, uint64_t offset)
{
    if (moved < 0)
        err(1, "request at offset %lu", offset);
    if ((size_t)moved != length)
        errx(1, "the file ends at offset %lu, before workload.file_size",
             offset + moved);
}

// The keys that the command line lacks are in the environment, by their names.
static inline const char *
setting(const char *key)
{
    const char *value = getenv(key);
    if (!value)
        errx(2, "%s is not in the environment", key);
    return value;
}

static inline uint64_t
setting_number(const char *key)
{
    return strtoull(setting(key), NULL, 10);
}

static inline bool
setting_is(const char *key, const char *word)
{
    return strcmp(setting(key), word) == 0;
}
