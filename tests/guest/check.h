// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <err.h>
#include <stdint.h>

#include "workloads/pattern.h"

#define CHECK(condition)                                                      \
    do {                                                                      \
        if (!(condition))                                                     \
            err(1, "line %d: %s", __LINE__, #condition);                      \
    } while (0)

static struct pattern generator;

static inline uint64_t
below(uint64_t limit)
{
    CHECK(limit > 0);
    return pattern_random(&generator) % limit;
}

static inline void
fill_randomly(char *data, size_t length)
{
    for (size_t done = 0; done < length; done += sizeof(uint64_t)) {
        const uint64_t word = pattern_random(&generator);
        memcpy(data + done, &word,
               length - done < sizeof word ? length - done : sizeof word);
    }
}
