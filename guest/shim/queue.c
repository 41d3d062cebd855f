// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/queue.h"

#include <pthread.h>

#include "guest/shim/spread.h"
#include "guest/shim/unforked.h"

static __thread struct
{
    struct ring ring;
    struct window *window;
    uint64_t process;
    uint32_t drive;
    unsigned wait;
} own;

static pthread_key_t exit_key;
// Differs from that of every ancestor, whose queues are not mapped here.
static uint64_t *process;
static uint64_t processes;

static bool
has_ring(void)
{
    return own.ring.base &&
           own.process == __atomic_load_n(process, __ATOMIC_RELAXED);
}

static void
thread_exits(void *ring)
{
    if (has_ring())
        ring_close(ring);
    if (own.process == *process)
        spread_close(own.window);
    own.process = 0;
    own.ring.base = NULL;
}

bool
queue_start(void)
{
    process = unforked_memory(sizeof *process);
    return process && pthread_key_create(&exit_key, thread_exits) == 0;
}

static __attribute__((cold, noinline)) bool
open_ring(int fd, uint32_t drive)
{
    if (own.wait > 0) {
        --own.wait;
        return false;
    }
    if (!ring_open(&own.ring, fd)) {
        own.wait = QUEUE_PATIENCE;
        return false;
    }
    const uint64_t number = unforked_number(process, &processes);
    // A window outlasts a ring that a reset has closed.
    if (own.process != number)
        own.window = spread_open();
    own.process = number;
    own.ring.window = own.window;
    own.drive = drive;
    pthread_setspecific(exit_key, &own.ring);
    return true;
}

struct ring *
queue_of_thread(int fd, uint32_t drive)
{
    return (has_ring() || open_ring(fd, drive)) && own.drive == drive
               ? &own.ring
               : NULL;
}
