// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/counters.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t unreported[VBA_COUNTER_COUNT];
uint64_t *counters = unreported;

void
counters_share(const char *tenant)
{
    char path[32] = VBA_COUNTERS_PREFIX;
    for (size_t i = sizeof VBA_COUNTERS_PREFIX - 1;
         *tenant && i < sizeof path - 1; ++i)
        path[i] = *tenant++;
    const int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;
    void *shared = mmap(NULL, sizeof unreported, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_POPULATE, fd, 0);
    if (shared != MAP_FAILED)
        counters = shared;
    close(fd);
}
