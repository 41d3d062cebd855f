// SPDX-License-Identifier: BSD-3-Clause

// Loadable media that serve one request at a time, each in as many nanoseconds
// as the config file says. They wear out after 100,000 writes.

#include <stdio.h>
#include <stdlib.h>

#include "ssd_channels/media/vbasim_media.h"

enum
{
    SLOTS = 1 << 16,
    ENDURANCE = 100000,
    OCCUPIED = VBASIM_MEDIA_FLUSH + 1,
    STATISTICS,
};

static const struct vbasim_media_statistic statistics[STATISTICS] = {
    {"queue.reads", "Reads"},
    {"queue.writes", "Writes"},
    {"queue.trims", "Trims"},
    {"queue.flushes", "Flushes"},
    {"queue.occupied_bytes", "Bytes that count as written"},
};

static uint64_t counts[STATISTICS];
static uint64_t service_ps;
static uint64_t free_at;
static struct
{
    uint64_t id;
    uint64_t end;
} waiting[SLOTS];
static uint64_t head, tail;

static const char *
open_media(const char *config, struct vbasim_media_shape *shape)
{
    char text[32] = "";
    FILE *file = fopen(config, "r");
    if (!file)
        return "the queue needs a config";
    service_ps = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    service_ps *= 1000;
    fclose(file);
    *shape = (struct vbasim_media_shape){.capacity = 8ULL << 30,
                                         .block_size = 4096,
                                         .write_cache = true,
                                         .notes = "queue: only an example\n",
                                         .statistics = statistics,
                                         .statistic_count = STATISTICS};
    return service_ps ? NULL : "the queue's config must be a time above 0";
}

static const char *
occupy(uint64_t offset, uint64_t length)
{
    (void)offset;
    counts[OCCUPIED] += length;
    return NULL;
}

static const char *
submit(uint64_t now, const struct vbasim_media_request *request)
{
    ++counts[request->operation];
    if (counts[VBASIM_MEDIA_WRITE] > ENDURANCE)
        return "the queue has worn out";
    if (tail - head == SLOTS)
        return "the queue is full";
    free_at = (free_at > now ? free_at : now) + service_ps;
    waiting[tail % SLOTS].id = request->id;
    waiting[tail++ % SLOTS].end = free_at;
    return NULL;
}

static const char *
poll_media(uint64_t now, struct vbasim_media_progress *progress)
{
    progress->next = waiting[head % SLOTS].end;
    progress->finished =
        progress->next <= now ? waiting[head++ % SLOTS].id : 0;
    return NULL;
}

static void
count(uint64_t *values)
{
    for (int i = 0; i < STATISTICS; ++i)
        values[i] = counts[i];
}

static void
close_media(void)
{}

const struct vbasim_media *
vbasim_media_entry(void)
{
    static const struct vbasim_media calls = {
        VBASIM_MEDIA_VERSION, open_media, occupy,     submit,
        poll_media,           count,      close_media};
    return &calls;
}
