// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "guest/abi/nvme.h"
#include "workloads/engines/engine.h"

// Where the file lies, for the paths that have no file system. They keep to
// its blocks, so that ext4 stays whole and reads find the file's data.
struct blocks
{
    const struct fiemap_extent *extents;
    size_t count;
    unsigned shift; // of the drive's block size
    uint64_t bytes; // of a request
};

struct blocks blocks_of(const struct engine_setup *setup);

// Returns the drive's byte for a request at the file's. One that would pass
// the end of an extent is moved back to end there.
uint64_t blocks_place(const struct blocks *blocks, uint64_t offset);

// Returns a read or write of that place, with no buffer.
struct vba_nvme_command blocks_command(const struct blocks *blocks,
                                       struct access access);
