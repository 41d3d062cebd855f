/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Media that vbasim loads from a shared library. The library gives only the
 * timing; vbasim keeps the bytes. Each drive gets its own copy of the library,
 * so it may use globals. Times are picoseconds, and never go back.
 *
 * A function that returns text returns NULL for success, and otherwise the
 * cause of the failure, which ends the run.
 *
 * Version 2 adds fields to the ends of the structures. What a library does not
 * fill in is zero, so a library that was written or compiled for version 1
 * works as it is.
 */
#ifndef VBASIM_MEDIA_H
#define VBASIM_MEDIA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VBASIM_MEDIA_VERSION 2U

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

    /*
     * The library ends a write with `fua` only when it is safe. Otherwise, if
     * there is a write cache, vbasim follows that write with a flush.
     */
    bool handles_fua;
    /*
     * Both or neither. Without them, no checkpoint can be taken once the media
     * have been written. save() points to the state's bytes, which must last
     * until the next call. restore() gets those bytes, after open() and before
     * any request. No request is under way at either.
     */
    const char *(*save)(const void **state, size_t *size);
    const char *(*restore)(const void *state, size_t size);
};

enum vbasim_media_operation
{
    VBASIM_MEDIA_READ,
    VBASIM_MEDIA_WRITE,
    VBASIM_MEDIA_TRIM,
    VBASIM_MEDIA_FLUSH,
};

/*
 * A range of bytes, which lies within one namespace. It is not empty, and not
 * always aligned. Offsets count from the start of the drive, on which the
 * namespaces lie one after another.
 */
struct vbasim_media_request
{
    uint64_t id; /* not 0 */
    enum vbasim_media_operation operation;
    uint64_t offset;
    uint64_t length;

    uint32_t nsid; /* the namespace, from 1 */
    bool fua;      /* Force Unit Access: the data must not rest in a cache */
    /* Writes with the same placement belong together, as in one NVMe stream.
     */
    bool has_placement;
    uint16_t placement;
};

/* How a request ended. A failure goes to the guest, and the run goes on. */
enum vbasim_media_status
{
    VBASIM_MEDIA_OK,
    VBASIM_MEDIA_FAILED,  /* the data could not be read or stored */
    VBASIM_MEDIA_FULL,    /* there is no room for the data */
    VBASIM_MEDIA_INVALID, /* the media refuse a field, such as the placement */
};

struct vbasim_media_progress
{
    uint64_t finished; /* the ID of a request that has ended, or 0 */
    uint64_t next;     /* if that is 0, the later time at which to ask again */
    enum vbasim_media_status status; /* of the request that has ended */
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
