// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/ranges.h"

#include <pthread.h>
#include <sys/single_threaded.h>

#include "guest/shim/unforked.h"

// Waiting ranges are listed too, newest first, so that they go in order.
static struct
{
    pthread_mutex_t lock;
    pthread_cond_t ended;
    struct range *first;
} * ranges;

bool
ranges_start(void)
{
    ranges = unforked_memory(sizeof *ranges);
    return ranges;
}

static bool
must_wait(const struct range *range)
{
    for (const struct range *older = range->next; older; older = older->next) {
        if (older->inode == range->inode && older->first <= range->last &&
            range->first <= older->last &&
            (older->exclusive || range->exclusive))
            return true;
    }
    return false;
}

void
range_lock(struct range *range)
{
    range->listed = !__libc_single_threaded;
    if (!range->listed)
        return;
    pthread_mutex_lock(&ranges->lock);
    range->next = ranges->first;
    ranges->first = range;
    while (must_wait(range)) {
        int state = 0;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
        pthread_cond_wait(&ranges->ended, &ranges->lock);
        pthread_setcancelstate(state, NULL);
    }
    pthread_mutex_unlock(&ranges->lock);
}

void
range_unlock(struct range *range)
{
    if (!range->listed)
        return;
    pthread_mutex_lock(&ranges->lock);
    struct range **link = &ranges->first;
    while (*link != range)
        link = &(*link)->next;
    *link = range->next;
    if (link != &ranges->first)
        pthread_cond_broadcast(&ranges->ended);
    pthread_mutex_unlock(&ranges->lock);
}
