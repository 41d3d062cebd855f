// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/direct.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <x86intrin.h>

#include "guest/shim/counters.h"
#include "guest/shim/ring.h"

static __thread struct
{
    struct ring ring;
    uint32_t drive;
    bool unavailable;
    volatile sig_atomic_t busy;
} own;

static pthread_key_t exit_key;
static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;

static void
thread_exits(void *ring)
{
    ring_close(ring);
}

static void
create_exit_key(void)
{
    pthread_key_create(&exit_key, thread_exits);
}

// On success, the caller clears own.busy when it has finished.
static bool
claim_ring(const struct vba_fmap *map, int fd)
{
    if (own.busy || own.unavailable)
        return false;
    own.busy = true;
    if (!own.ring.base) {
        own.unavailable = !ring_open(&own.ring, fd);
        own.drive = map->drive;
        pthread_once(&exit_key_once, create_exit_key);
        pthread_setspecific(exit_key, own.unavailable ? NULL : &own.ring);
    }
    const bool usable = !own.unavailable && own.drive == map->drive;
    own.busy = usable;
    return usable;
}

static void
timed_copy(char *to, const char *from, size_t length)
{
    const uint64_t start = __rdtsc();
    memcpy(to, from, length);
    count(VBA_COPY_TICKS, __rdtsc() - start);
}

static enum outcome
execute(const struct vba_nvme_command *command)
{
    count(VBA_COMMANDS, 1);
    return ring_execute(&own.ring, command) == VBA_NVME_OK ? DONE : REFUSED;
}

enum outcome
direct_transfer(const struct vba_fmap *map, const struct request *request)
{
    if (!claim_ring(map, request->fd))
        return NO_QUEUE;

    const uint64_t partial = map->block_size - 1;
    char *buffer = ring_buffer(&own.ring);
    enum outcome outcome = DONE;
    for (size_t moved = 0; moved < request->length && outcome == DONE;) {
        const uint64_t offset = request->offset + moved;
        const size_t skip = offset & partial;
        const size_t part =
            MIN(request->length - moved, own.ring.layout.max_transfer - skip);
        const struct vba_nvme_command command = ring_transfer(
            &own.ring, request->write ? VBA_NVME_WRITE : VBA_NVME_READ,
            map->vba + offset - skip, (skip + part + partial) & ~partial,
            map->block_size);

        if (request->write)
            timed_copy(buffer, request->data + moved, part);
        outcome = execute(&command);
        if (!request->write && outcome == DONE)
            timed_copy(request->data + moved, buffer + skip, part);
        moved += part;
    }
    own.busy = false;
    return outcome;
}

enum outcome
direct_flush(const struct vba_fmap *map, int fd)
{
    if (!claim_ring(map, fd))
        return NO_QUEUE;
    const struct vba_nvme_command flush = {.opcode = VBA_NVME_FLUSH,
                                           .nsid = VBA_NVME_NAMESPACE};
    count(VBA_FLUSHES, 1);
    const enum outcome outcome = execute(&flush);
    own.busy = false;
    return outcome;
}

void
direct_after_fork(void)
{
    if (own.ring.base)
        pthread_setspecific(exit_key, NULL);
    memset(&own, 0, sizeof own);
}
