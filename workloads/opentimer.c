// SPDX-License-Identifier: BSD-3-Clause

// Times open(), which under the shim includes fmap() (BypassD Table 5).
// Untimed after each, it reads the file's last block, to prove that the whole
// file can be reached, and closes the file.

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest/abi/driver.h"
#include "workloads/pace.h"

enum
{
    BLOCK = 4096,
};

static const char *path;
static bool cold;
static off_t last_block;

// The inode and its extents stay cached. The shim would attach the table, so
// this goes around it.
static void
drop_table(void)
{
    const int fd = (int)syscall(SYS_open, path, O_RDONLY);
    if (fd < 0 || ioctl(fd, VBA_IOC_DROP_TABLE) != 0 || close(fd) != 0)
        err(1, "dropping the table of %s", path);
}

static void
timed_open(struct pace *pace)
{
    static _Alignas(BLOCK) char block[BLOCK];
    if (cold)
        drop_table();
    const uint64_t start = now();
    const int fd = open(path, O_RDONLY | O_DIRECT);
    pace_record(pace, (struct access){0}, 0, start, now());
    if (fd < 0 || pread(fd, block, BLOCK, last_block) != BLOCK ||
        close(fd) != 0)
        err(1, "%s", path);
}

int
main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: opentimer FILE warm|cold OPENS WARMUP_OPENS");
    path = argv[1];
    cold = strcmp(argv[2], "cold") == 0;
    const uint64_t warmup = strtoull(argv[4], NULL, 10);
    struct stat status;
    if (!control_open() || stat(path, &status) != 0)
        err(1, "%s", path);
    last_block = (status.st_size / BLOCK - 1) * BLOCK;
    struct pace *pace = pace_of_only_job(strtoull(argv[3], NULL, 10));

    // The first open reads the extents from the drive.
    timed_open(pace);
    timing_start();
    for (uint64_t i = 0; i < warmup; ++i)
        timed_open(pace);
    control_begin();
    control_under_way();
    for (pace_begin(pace); pace_next(pace);)
        timed_open(pace);
    pace_end(pace);
    control_end();
    paces_report(pace);
    return 0;
}
