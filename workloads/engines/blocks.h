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

// Returns a read or write with its LBAs, and no buffer. A request that would
// pass the end of an extent is moved back to end there.
struct vba_nvme_command blocks_command(const struct blocks *blocks,
                                       struct access access);
