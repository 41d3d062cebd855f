// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/extents.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/single_threaded.h>

#include "guest/shim/fair_lock.h"
#include "guest/shim/unforked.h"

enum
{
    EXTENTS_PER_ALLOCATION = 4096,
};

struct extent
{
    RB_ENTRY(extent) links;
    uint64_t start;
    uint64_t end;
    uint64_t address;
};

// malloc() is of no use here: signal handlers do I/O.
static struct
{
    struct fair_lock lock;
    struct extent *freed; // chained by their left links
    struct extent *fresh;
    size_t fresh_count;
} * pool;

// Those in a map are disjoint, and any that overlap count as equal.
static int
compare(const struct extent *a, const struct extent *b)
{
    return a->end <= b->start ? -1 : a->start >= b->end;
}

RB_GENERATE_INTERNAL(extent_tree, extent, links, compare,
                     __attribute__((unused)) static)

bool
extents_start(void)
{
    pool = unforked_memory(sizeof *pool);
    return pool;
}

// A thread cannot start another while it is in the shim.
void
extents_lock(void)
{
    if (!__libc_single_threaded)
        fair_lock_to_read(&pool->lock);
}

static void
lock_for_writing(void)
{
    if (!__libc_single_threaded)
        fair_lock_to_write(&pool->lock);
}

static void
unlock_after_writing(void)
{
    if (!__libc_single_threaded)
        fair_unlock_writer(&pool->lock);
}

void
extents_unlock(void)
{
    if (!__libc_single_threaded)
        fair_unlock_reader(&pool->lock);
}

struct span
extents_find(struct extent_map *map, uint32_t layout, uint64_t offset)
{
    struct extent byte;
    byte.start = offset;
    byte.end = offset + 1;
    const struct extent *found = RB_FIND(extent_tree, &map->tree, &byte);
    if (!found || map->layout != layout)
        return (struct span){0, 0};
    return (struct span){found->address + offset - found->start,
                         found->end - offset};
}

static struct extent *
allocate(void)
{
    struct extent *extent = pool->freed;
    if (extent) {
        pool->freed = RB_LEFT(extent, links);
        return extent;
    }
    if (pool->fresh_count == 0) {
        pool->fresh = unforked_memory(EXTENTS_PER_ALLOCATION * sizeof *extent);
        if (!pool->fresh)
            return NULL;
        pool->fresh_count = EXTENTS_PER_ALLOCATION;
    }
    --pool->fresh_count;
    return pool->fresh++;
}

static void
discard(struct extent_map *map, struct extent *extent)
{
    RB_REMOVE(extent_tree, &map->tree, extent);
    RB_LEFT(extent, links) = pool->freed;
    pool->freed = extent;
}

static void
empty(struct extent_map *map)
{
    while (!RB_EMPTY(&map->tree))
        discard(map, RB_ROOT(&map->tree));
}

static bool
keep(struct extent_map *map, const struct vba_extent *answer)
{
    if (map->layout != answer->layout)
        empty(map);
    map->layout = answer->layout;
    struct extent *extent = allocate();
    if (!extent)
        return false;
    extent->start = answer->offset;
    extent->end = answer->offset + answer->length;
    extent->address = answer->address;
    // An extent that has grown replaces what was known of it.
    for (struct extent *old;
         (old = RB_INSERT(extent_tree, &map->tree, extent));)
        discard(map, old);
    return true;
}

bool
extents_fetch(struct extent_map *map, int fd, struct vba_extent question)
{
    lock_for_writing();
    const bool fetched =
        ioctl(fd, VBA_IOC_EXTENT, &question) == 0 && keep(map, &question);
    unlock_after_writing();
    return fetched;
}

void
extents_forget(struct extent_map *map)
{
    if (RB_EMPTY(&map->tree))
        return;
    lock_for_writing();
    empty(map);
    unlock_after_writing();
}
