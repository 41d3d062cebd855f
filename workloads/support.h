// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>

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
