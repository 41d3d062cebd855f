// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/access.h"

#include <pthread.h>

#include "guest/shim/channel.h"
#include "guest/shim/direct.h"
#include "guest/shim/flight.h"
#include "guest/shim/options.h"
#include "guest/shim/queue.h"
#include "guest/shim/unforked.h"

static struct
{
    pthread_mutex_t lock;
    bool is_open;
    unsigned wait;
    uint32_t drive;
    struct channel channel;
} * own;

bool
access_start(void)
{
    if (!uses_channels)
        return queue_start();
    own = unforked_memory(sizeof *own);
    return own && extents_start();
}

struct channel *
access_channel(void)
{
    return own && __atomic_load_n(&own->is_open, __ATOMIC_ACQUIRE)
               ? &own->channel
               : NULL;
}

static __attribute__((cold, noinline)) void
open_channel(int fd, uint32_t drive)
{
    pthread_mutex_lock(&own->lock);
    if (own->wait > 0) {
        --own->wait;
    } else if (!own->is_open) {
        const bool opened =
            channel_open(&own->channel, fd, completion_mode, merges_records);
        own->drive = drive;
        own->wait = opened ? 0 : QUEUE_PATIENCE;
        __atomic_store_n(&own->is_open, opened, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&own->lock);
}

bool
access_open(struct transfer *transfer)
{
    const uint32_t drive = transfer->descriptor->mapping.map.drive;
    if (!uses_channels)
        return (transfer->ring = queue_of_thread(transfer->fd, drive));
    if (!access_channel())
        open_channel(transfer->fd, drive);
    transfer->channel = access_channel();
    return transfer->channel && own->drive == drive;
}

enum outcome
access_flush(const struct transfer *transfer)
{
    return transfer->channel ? flight_flush(transfer->channel, transfer->fd)
                             : direct_flush(transfer);
}
