// SPDX-License-Identifier: BSD-3-Clause
#pragma once

// For programs that write their own queue entries.

#include <fcntl.h>
#include <sys/ioctl.h>

#include "guest/shim/ring.h"
#include "tests/guest/check.h"

enum
{
    BLOCK = 4096,
    NOBODY = 65534,
};

static uint32_t block_size;

// Makes a file of one block that only its owner may use, and opens it.
static inline int
create(const char *path, const char contents[BLOCK], int flags)
{
    const int fd = creat(path, 0600);
    CHECK(write(fd, contents, BLOCK) == BLOCK && close(fd) == 0);
    return open(path, flags);
}

static inline struct vba_fmap
try_fmap(int fd)
{
    struct vba_fmap map;
    CHECK(ioctl(fd, VBA_IOC_FMAP, &map) == 0);
    block_size = map.block_size;
    return map;
}

static inline struct vba_fmap
fmap(int fd)
{
    const struct vba_fmap map = try_fmap(fd);
    CHECK(map.vba);
    return map;
}

static inline struct vba_nvme_command
one_block(const struct ring *ring, uint8_t opcode, uint64_t vba)
{
    return ring_transfer(ring, opcode, VBA_NVME_NAMESPACE, vba, BLOCK,
                         block_size);
}

static inline bool
holds(int fd, const char contents[BLOCK])
{
    char found[BLOCK];
    return pread(fd, found, BLOCK, 0) == BLOCK &&
           memcmp(found, contents, BLOCK) == 0;
}
