// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/counters.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum
{
    PAGE = 4096,
};

// The tenant's file is mapped over this.
_Alignas(PAGE) struct vba_counters counters;
_Static_assert(sizeof counters % PAGE == 0,
               "it must have its pages to itself");
__thread uint64_t *thread_counts = counters.sets[0].counts;

void
counters_take_set(void)
{
    const uint64_t turn =
        __atomic_fetch_add(&counters.sets[0].taken, 1, __ATOMIC_RELAXED);
    thread_counts = counters.sets[1 + turn % (VBA_COUNTER_SETS - 1)].counts;
}

static void
leave_set(void)
{
    thread_counts = counters.sets[0].counts;
}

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
    if (mmap(&counters, sizeof counters, PROT_READ | PROT_WRITE,
             MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, 0) != MAP_FAILED)
        pthread_atfork(NULL, NULL, leave_set);
    close(fd);
}
