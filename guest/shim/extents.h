// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <bsd/sys/tree.h>

#include "guest/abi/driver.h"

// Each descriptor's map from offsets to the drive (Moneta-D section 4.3).
//
// One lock covers all maps. A thread holds it for reading from a look-up until
// it has issued the command, and for writing across the extent call. So if the
// kernel takes the blocks away meanwhile, the drive checks that command before
// the process can get the same blocks again as part of another file.

struct extent_map
{
    RB_HEAD(extent_tree, extent) tree;
    uint32_t layout; // of the file, when its entries were made
};

// The rest of an extent, from some byte on.
struct span
{
    uint64_t address;
    uint64_t length;
};

bool extents_start(void);
void extents_lock(void);
void extents_unlock(void);

// The caller holds the lock. The length is 0 if the map has no answer for the
// file's present `layout`.
struct span extents_find(struct extent_map *map, uint32_t layout,
                         uint64_t offset);

// These take the lock themselves.

// Makes the extent call, and keeps the answer. Sets errno if it fails.
bool extents_fetch(struct extent_map *map, int fd, struct vba_extent question);
void extents_forget(struct extent_map *map);
