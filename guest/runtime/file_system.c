// SPDX-License-Identifier: BSD-3-Clause

#include "guest/runtime/file_system.h"

#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <sys/mount.h>

#include "guest/runtime/settings.h"

#define MOUNT_POINT "/mnt/ssd"
// The first is how the BypassD authors mount. The others stop ext4 from doing
// I/O of its own in the background.
#define MOUNT_OPTIONS "nodelalloc,noinit_itable,no_prefetch_block_bitmaps"

enum
{
    NAME_BYTES = 32,
};

// Linux numbers a drive's namespaces in the order in which it finds them.
static void
find_namespace(unsigned nsid, char name[NAME_BYTES])
{
    glob_t ids;
    require(glob("/sys/block/nvme0n*/nsid", 0, NULL, &ids) == 0,
            "listing the drive's namespaces");
    name[0] = '\0';
    for (size_t i = 0; i < ids.gl_pathc; ++i) {
        if (read_number(ids.gl_pathv[i]) == nsid)
            snprintf(name, NAME_BYTES, "%s",
                     basename(dirname(ids.gl_pathv[i])));
    }
    globfree(&ids);
    errno = ENODEV;
    require(name[0], "finding a namespace for each tenant");
}

void
file_system_mount(unsigned tenant, bool is_private)
{
    char name[NAME_BYTES];
    char path[PATH_MAX];
    find_namespace(tenant + 1, name);
    control_own_namespace(tenant, tenant + 1);
    // Linux adds a scheduler to a drive with one queue, which a real NVMe
    // machine, having many cores, does not get.
    snprintf(path, sizeof path, "/sys/block/%s/queue/scheduler", name);
    write_text(path, "none");
    require(!is_private || unshare(CLONE_NEWNS) == 0,
            "giving a tenant its own mounts");
    snprintf(path, sizeof path, "/dev/%s", name);
    require(mount(path, MOUNT_POINT, "ext4", MS_NOATIME, MOUNT_OPTIONS) == 0,
            "mounting the drive as ext4");
    require(chdir(MOUNT_POINT) == 0, MOUNT_POINT);
}

void
file_system_unmount(void)
{
    require(chdir("/") == 0 && umount(MOUNT_POINT) == 0,
            "unmounting the drive");
}
