// SPDX-License-Identifier: BSD-3-Clause

#include "workloads/discard.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "workloads/engines/device.h"
#include "workloads/support.h"

int
discard_open(int fd)
{
    return open_direct(device_of(fd).block_path, true);
}

bool
discard(int drive, int fd, uint64_t offset, uint64_t length)
{
    union
    {
        struct fiemap map;
        char room[sizeof(struct fiemap) + sizeof(struct fiemap_extent)];
    } query;
    const struct fiemap_extent *extent = query.map.fm_extents;
    for (const uint64_t end = offset + length; offset < end;) {
        query.map = (struct fiemap){.fm_start = offset,
                                    .fm_length = end - offset,
                                    .fm_extent_count = 1};
        if (ioctl(fd, FS_IOC_FIEMAP, &query) != 0)
            return false;
        if (query.map.fm_mapped_extents == 0)
            break;
        const uint64_t first = MAX(offset, extent->fe_logical);
        offset = MIN(end, extent->fe_logical + extent->fe_length);
        const uint64_t range[] = {
            extent->fe_physical + first - extent->fe_logical, offset - first};
        if (first < offset && ioctl(drive, BLKDISCARD, range) != 0)
            return false;
    }
    return true;
}
