/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Media that vbasim loads from a shared library. The library gives only the
 * timing; vbasim keeps the bytes. Each drive gets its own copy of the library,
 * so it may use globals. Times are picoseconds, and never go back.
 *
 * A function that returns text returns NULL for success, and otherwise the
 * cause of the failure, which ends the run.
 */
#ifndef VBASIM_MEDIA_H
#define VBASIM_MEDIA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VBASIM_MEDIA_VERSION 1U

/* A count that only grows. A name that ends in _ps is a sum of times. */
struct vbasim_media_statistic
{
    const char *name; /* words of a to z, digits and _, joined by dots */
    const char *description;
};

/* What it points to must stay until close(). */
struct vbasim_media_shape
{
    uint64_t capacity;   /* bytes */
    uint32_t block_size; /* 512 or 4096 */
    bool write_cache;    /* a write may end before it is safe */
    const char *notes;   /* cautions for the result, a line each; or NULL */
    const struct vbasim_media_statistic *statistics;
    size_t statistic_count;
};

enum vbasim_media_operation
{
    VBASIM_MEDIA_READ,
    VBASIM_MEDIA_WRITE,
    VBASIM_MEDIA_TRIM,
    VBASIM_MEDIA_FLUSH,
};

/* A range of bytes within the capacity. It is not empty, nor always aligned.
 */
struct vbasim_media_request
{
    uint64_t id; /* not 0 */
    enum vbasim_media_operation operation;
    uint64_t offset;
    uint64_t length;
};

struct vbasim_media_progress
{
    uint64_t finished; /* the ID of a request that has ended, or 0 */
    uint64_t next;     /* if that is 0, the later time at which to ask again */
};

struct vbasim_media
{
    uint32_t version; /* VBASIM_MEDIA_VERSION */

    /* `config` is the path in ssd.config, or empty. */
    const char *(*open)(const char *config, struct vbasim_media_shape *shape);
    /* Before any request: these bytes were written long ago. */
    const char *(*occupy)(uint64_t offset, uint64_t length);
    const char *(*submit)(uint64_t now,
                          const struct vbasim_media_request *request);
    /* Called only while a request is under way. */
    const char *(*poll)(uint64_t now, struct vbasim_media_progress *progress);
    /* Fills in a value for each statistic. */
    void (*count)(uint64_t *values);
    void (*close)(void);
};

/* The one function that the library exports. */
const struct vbasim_media *vbasim_media_entry(void);

#ifdef __cplusplus
}
#endif

#endif
