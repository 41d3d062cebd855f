// SPDX-License-Identifier: BSD-3-Clause
// Loadable media with four dies, each of which programs one write at a time.
// A write's placement chooses its die, and without one its namespace does.
//
// The config holds two numbers. The first is 1 for a write cache, and else 0.
// With the cache, a write ends early unless it has FUA. The second is the
// offset of a bad byte: a read that covers it fails.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ssd_channels/media/vbasim_media.h"

enum
{
    DIES = 4,
    SLOTS = 1 << 16,
    READ_PS = 5000000,
    CACHE_PS = 2000000,
    PROGRAM_PS = 20000000,
};

enum
{
    FORCED_WRITES,
    FAILED_READS,
    STATISTICS,
};

static const struct vbasim_media_statistic statistics[STATISTICS] = {
    {"dies.forced_writes", "Writes with FUA"},
    {"dies.failed_reads", "Reads that covered the bad byte"},
};
static uint64_t counts[STATISTICS];

static bool has_cache;
static uint64_t bad_byte;
// When each die will have programmed all its writes. A checkpoint keeps this.
static uint64_t free_at[DIES];

static struct pending
{
    uint64_t id;
    uint64_t end;
    enum vbasim_media_status status;
} pending[SLOTS];
static size_t pending_count;

static uint64_t
later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static const char *
save(const void **state, size_t *size)
{
    *state = free_at;
    *size = sizeof free_at;
    return NULL;
}

static const char *
restore(const void *state, size_t size)
{
    if (size != sizeof free_at)
        return "the checkpoint is of another number of dies";
    memcpy(free_at, state, size);
    return NULL;
}

static const char *
open_dies(const char *config, struct vbasim_media_shape *shape)
{
    char line[64] = "";
    char *second = line;
    char *rest = line;
    FILE *file = fopen(config, "r");
    if (file && fgets(line, sizeof line, file)) {
        has_cache = strtoull(line, &second, 10) != 0;
        bad_byte = strtoull(second, &rest, 10);
    }
    if (file)
        fclose(file);
    if (rest == second)
        return "the dies need a config with two numbers";

    shape->capacity = 1526185ULL << 20; // as vbasim's default drive
    shape->block_size = 512;
    shape->write_cache = has_cache;
    shape->notes = "dies: only an example, whose cache never fills\n";
    shape->statistics = statistics;
    shape->statistic_count = STATISTICS;
    shape->handles_fua = true;
    shape->save = save;
    shape->restore = restore;
    return NULL;
}

// A read takes the same time whether or not its bytes were ever written.
static const char *
occupy(uint64_t offset, uint64_t length)
{
    (void)offset, (void)length;
    return NULL;
}

static struct pending
start_read(uint64_t now, const struct vbasim_media_request *request)
{
    const bool bad = bad_byte - request->offset < request->length;
    counts[FAILED_READS] += bad;
    return (struct pending){request->id, now + READ_PS,
                            bad ? VBASIM_MEDIA_FAILED : VBASIM_MEDIA_OK};
}

static struct pending
start_write(uint64_t now, const struct vbasim_media_request *request)
{
    const uint32_t die = request->has_placement ? request->placement
                                                : (request->nsid - 1) % DIES;
    if (die >= DIES)
        return (struct pending){request->id, now, VBASIM_MEDIA_INVALID};
    counts[FORCED_WRITES] += request->fua;
    free_at[die] = later(free_at[die], now) + PROGRAM_PS;
    const bool early = has_cache && !request->fua;
    return (struct pending){request->id, early ? now + CACHE_PS : free_at[die],
                            VBASIM_MEDIA_OK};
}

static const char *
submit_request(uint64_t now, const struct vbasim_media_request *request)
{
    // A trim ends at once.
    struct pending started = {request->id, now, VBASIM_MEDIA_OK};
    if (request->operation == VBASIM_MEDIA_READ)
        started = start_read(now, request);
    if (request->operation == VBASIM_MEDIA_WRITE)
        started = start_write(now, request);
    if (request->operation == VBASIM_MEDIA_FLUSH) {
        for (int die = 0; die < DIES; ++die)
            started.end = later(started.end, free_at[die]);
    }
    if (pending_count == SLOTS)
        return "the dies have too many requests";
    pending[pending_count++] = started;
    return NULL;
}

static const char *
poll_dies(uint64_t now, struct vbasim_media_progress *progress)
{
    struct pending *first = pending;
    for (size_t i = 1; i < pending_count; ++i) {
        if (pending[i].end < first->end)
            first = &pending[i];
    }
    progress->next = first->end;
    if (first->end <= now) {
        progress->finished = first->id;
        progress->status = first->status;
        *first = pending[--pending_count];
    }
    return NULL;
}

static void
copy_counts(uint64_t *values)
{
    memcpy(values, counts, sizeof counts);
}

static void
close_dies(void)
{}

const struct vbasim_media *
vbasim_media_entry(void)
{
    static const struct vbasim_media calls = {
        .version = VBASIM_MEDIA_VERSION,
        .open = open_dies,
        .occupy = occupy,
        .submit = submit_request,
        .poll = poll_dies,
        .count = copy_counts,
        .close = close_dies,
    };
    return &calls;
}
