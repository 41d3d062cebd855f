// SPDX-License-Identifier: BSD-3-Clause
// The file and the requests of workload.*, the same on every host and path.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define PATTERN_BLOCK 4096U

struct workload
{
    const char *rw; // as in fio
    uint64_t bs;
    uint64_t file_size;
    uint64_t jobs;
    uint64_t ios;
    uint64_t warmup_ios;
    uint64_t seed;
    uint64_t iodepth;
    uint64_t extents;
    uint64_t revoke_ns; // into the measurement, or 0
    uint64_t change_ns; // between another process's visits to the file, or 0
    bool adjacent;
    bool processes; // the jobs are not threads
    bool primes;
    bool has_timeline;
};

struct pattern
{
    uint64_t state;
    uint64_t cursor;
    uint64_t slots;
    uint64_t bs;
    bool random;
    bool reads;
    bool writes;
};

struct access
{
    uint64_t offset;
    bool write;
};

// In blocks. `physical` counts from the lowest that the file has.
struct file_extent
{
    uint64_t logical;
    uint64_t physical;
    uint64_t length;
};

static inline uint64_t
pattern_blocks(const struct workload *workload)
{
    return (workload->file_size + PATTERN_BLOCK - 1) / PATTERN_BLOCK;
}

// A file's extents are of equal size. Scattered ones are a block apart.
// Adjacent ones are in reverse order, so that ext4 cannot join them.
static inline struct file_extent
pattern_extent(const struct workload *workload, uint64_t index)
{
    const uint64_t blocks = pattern_blocks(workload);
    const uint64_t start = index * blocks / workload->extents;
    const uint64_t end = (index + 1) * blocks / workload->extents;
    const struct file_extent extent = {
        start, workload->adjacent ? blocks - end : start + index, end - start};
    return extent;
}

static inline uint64_t
pattern_extent_under(const struct workload *workload, uint64_t offset)
{
    return ((offset / PATTERN_BLOCK + 1) * workload->extents - 1) /
           pattern_blocks(workload);
}

// SplitMix64 (Steele, Lea and Flood, 2014).
static inline uint64_t
pattern_random(struct pattern *pattern)
{
    uint64_t z = pattern->state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

// Sequential jobs start evenly spaced through the file, and wrap around.
static inline struct pattern
pattern_start(const struct workload *workload, uint64_t job)
{
    const uint64_t slots = workload->file_size / workload->bs;
    struct pattern pattern = {workload->seed << 16 | job,
                              job ? slots / workload->jobs * job : 0,
                              slots,
                              workload->bs,
                              strncmp(workload->rw, "rand", 4) == 0,
                              !strstr(workload->rw, "write"),
                              !strstr(workload->rw, "read")};
    pattern.state = pattern_random(&pattern);
    return pattern;
}

static inline struct access
pattern_next(struct pattern *pattern)
{
    const uint64_t draw = pattern_random(pattern);
    const uint64_t slot =
        (pattern->random ? draw >> 1 : pattern->cursor++) % pattern->slots;
    const struct access access = {slot * pattern->bs,
                                  pattern->writes &&
                                      (!pattern->reads || (draw & 1) != 0)};
    return access;
}
