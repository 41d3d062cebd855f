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
#include "guest/runtime/control.h"
#include "workloads/timing.h"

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

static uint64_t
timed_open(void)
{
    static _Alignas(BLOCK) char block[BLOCK];
    if (cold)
        drop_table();
    const uint64_t start = now();
    const int fd = open(path, O_RDONLY | O_DIRECT);
    const uint64_t latency = now() - start;
    if (fd < 0 || pread(fd, block, BLOCK, last_block) != BLOCK ||
        close(fd) != 0)
        err(1, "%s", path);
    return latency * PS_PER_NS;
}

int
main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: opentimer FILE warm|cold OPENS WARMUP_OPENS");
    path = argv[1];
    cold = strcmp(argv[2], "cold") == 0;
    const uint64_t opens = strtoull(argv[3], NULL, 10);
    const uint64_t warmup = strtoull(argv[4], NULL, 10);
    struct stat status;
    uint64_t *samples = calloc(opens, sizeof *samples);
    if (!samples || !control_open() || stat(path, &status) != 0)
        err(1, "%s", path);
    last_block = (status.st_size / BLOCK - 1) * BLOCK;

    // The first open reads the extents from the drive.
    timed_open();
    timing_start();
    for (uint64_t i = 0; i < warmup; ++i)
        timed_open();
    control_begin();
    const uint64_t started = now();
    for (uint64_t i = 0; i < opens; ++i)
        samples[i] = timed_open();
    const uint64_t elapsed = now() - started;
    control_end();
    timing_report(elapsed);
    control_send(VBA_STREAM_SAMPLES, samples, opens * sizeof *samples);
    free(samples);
    return 0;
}
