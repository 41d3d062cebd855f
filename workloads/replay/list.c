// SPDX-License-Identifier: BSD-3-Clause

#include "workloads/replay/list.h"

#include <pthread.h>
#include <unistd.h>

#include "guest/runtime/control.h"
#include "workloads/support.h"

enum
{
    // The thread that reads the next page holds the others up for as long.
    PER_PAGE = PATTERN_BLOCK / sizeof(struct request),
};

static int disk;
static uint64_t length;
static uint64_t period;
static struct request *page;

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static uint64_t page_start;
static uint64_t next;
static uint64_t lap_ns;

static void
read_page(uint64_t first)
{
    const uint64_t offset =
        (1 + control_tenant()) * VBA_ATTACHMENT_SPACING + first * sizeof *page;
    if (pread(disk, page, PATTERN_BLOCK, (off_t)offset) != PATTERN_BLOCK)
        err(1, "reading the trace");
    page_start = first;
}

void
list_open(uint64_t count, uint64_t period_ns)
{
    disk = open_direct("/dev/" VBA_ATTACHMENTS_DISK, false);
    length = count;
    period = period_ns;
    page = allocate(PATTERN_BLOCK);
    read_page(0);
}

bool
list_take(struct request *request)
{
    pthread_mutex_lock(&lock);
    if (next == length && period) {
        next = 0;
        lap_ns += period;
    }
    const bool is_left = next < length;
    if (is_left) {
        if (next - page_start >= PER_PAGE)
            read_page(next);
        *request = page[next++ - page_start];
        request->due_ns += lap_ns;
    }
    pthread_mutex_unlock(&lock);
    return is_left;
}
