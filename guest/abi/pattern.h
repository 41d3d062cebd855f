// SPDX-License-Identifier: BSD-3-Clause
// The file and the requests of workload.*, the same on every host and path.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "guest/abi/zipf.h"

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
    uint64_t rate; // requests a second of each job, or 0 for a closed loop
    uint64_t read_share;      // per cent, in a mixed pattern
    uint64_t zipf_millionths; // its theta, or 0 for uniform offsets
    uint64_t window;          // bytes of each job's buffers, or 0
    // These are flags.
    uint64_t poisson;
    uint64_t huge_pages;
    uint64_t adjacent;
    uint64_t processes; // the jobs are not threads
    uint64_t file_per_job;
    uint64_t primes;
    uint64_t has_timeline;
    uint64_t background;
};

static inline struct workload
workload_defaults(void)
{
    struct workload workload;
    memset(&workload, 0, sizeof workload);
    workload.jobs = workload.iodepth = workload.extents = 1;
    workload.read_share = 50;
    return workload;
}

struct pattern
{
    uint64_t state;
    uint64_t cursor;
    uint64_t slots;
    uint64_t bs;
    uint64_t read_share;
    bool random;
    bool reads;
    bool writes;
    struct zipf zipf; // its count is 0 for uniform offsets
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

// Returns the blocks from the start of one job's file to the next's.
static inline uint64_t
pattern_file_span(const struct workload *workload)
{
    return pattern_blocks(workload) + workload->extents;
}

static inline uint64_t
pattern_seed(const struct workload *workload, uint64_t job)
{
    return workload->seed << 16 | job;
}

static inline uint64_t
pattern_random(struct pattern *pattern)
{
    return random_bits(&pattern->state);
}

// Sequential jobs start evenly spaced through the file, and wrap around.
static inline struct pattern
pattern_start(const struct workload *workload, uint64_t job)
{
    struct pattern pattern;
    memset(&pattern, 0, sizeof pattern);
    pattern.state = random_state(pattern_seed(workload, job));
    pattern.slots = workload->file_size / workload->bs;
    pattern.cursor = job ? pattern.slots / workload->jobs * job : 0;
    pattern.bs = workload->bs;
    pattern.read_share = workload->read_share;
    pattern.random = strncmp(workload->rw, "rand", 4) == 0;
    pattern.reads = !strstr(workload->rw, "write");
    pattern.writes = !strstr(workload->rw, "read");
    if (workload->zipf_millionths)
        pattern.zipf =
            zipf_start((double)workload->zipf_millionths / 1e6, pattern.slots);
    return pattern;
}

// An even mix takes the bit that the offset has left over.
static inline bool
pattern_mixes_in_a_write(struct pattern *pattern, uint64_t draw)
{
    return pattern->read_share == 50
               ? (draw & 1) != 0
               : pattern_random(pattern) % 100 >= pattern->read_share;
}

static inline __attribute__((always_inline)) struct access
pattern_next(struct pattern *pattern)
{
    const uint64_t draw = pattern_random(pattern);
    const uint64_t slot =
        pattern->zipf.count
            ? zipf_item(&pattern->zipf, &pattern->state)
            : (pattern->random ? draw >> 1 : pattern->cursor++) %
                  pattern->slots;
    const struct access access = {
        slot * pattern->bs,
        pattern->writes &&
            (!pattern->reads || pattern_mixes_in_a_write(pattern, draw))};
    return access;
}
