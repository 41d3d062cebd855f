// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/ring.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

bool
ring_open(struct ring *ring, int fd)
{
    struct vba_queue layout;
    if (ioctl(fd, VBA_IOC_QUEUE, &layout) != 0)
        return false;
    ring_lay_out(ring, &layout);
    return true;
}

void
ring_choose(char **environment)
{
    (void)environment;
}

void
ring_close(struct ring *ring)
{
    munmap(ring->base, ring->layout.length);
    ring->base = NULL;
}

static uint32_t
next_slot(const struct ring *ring)
{
    return ring->slot + 1 == ring->layout.entries ? 0 : ring->slot + 1;
}

static uint32_t *
doorbell(const struct ring *ring, bool completions)
{
    return (void *)(ring->base + VBA_QUEUE_DOORBELL +
                    (completions ? VBA_NVME_DOORBELL_STRIDE : 0));
}

void
ring_submit(struct ring *ring, const struct vba_nvme_command *command)
{
    struct vba_nvme_command *sq = (void *)(ring->base + VBA_QUEUE_SQ);
    // Release: the entry and the buffer are written before the drive looks.
    sq[ring->slot] = *command;
    __atomic_store_n(doorbell(ring, false), next_slot(ring), __ATOMIC_RELEASE);
}

uint16_t
ring_wait(struct ring *ring)
{
    const struct vba_nvme_completion *cq = (void *)(ring->base + VBA_QUEUE_CQ);
    const uint16_t *field = &cq[ring->slot].status;
    const uint16_t phase = ring->phase;
    const uint32_t next = next_slot(ring);
    // Whatever is done before the wait costs no time.
    uint32_t *head = doorbell(ring, true);
    ring->slot = next;
    ring->phase ^= next == 0;

    // Acquire: the buffer is read only after the entry shows that it is full.
    // There is no pause instruction here, as it would blur the latency.
    uint16_t status = 0;
    do {
        status = __atomic_load_n(field, __ATOMIC_ACQUIRE);
    } while ((status & 1) != phase);

    __atomic_store_n(head, next, __ATOMIC_RELAXED);
    return vba_nvme_status_of(status);
}

void
ring_push(struct ring *ring, const struct vba_nvme_command *command)
{
    struct vba_nvme_command *sq = (void *)(ring->base + VBA_QUEUE_SQ);
    sq[ring->tail] = *command;
    ring->tail = (ring->tail + 1) % ring->layout.entries;
    __atomic_store_n(doorbell(ring, false), ring->tail, __ATOMIC_RELEASE);
}

bool
ring_pop(struct ring *ring, struct vba_nvme_completion *entry)
{
    const struct vba_nvme_completion *cq = (void *)(ring->base + VBA_QUEUE_CQ);
    if ((__atomic_load_n(&cq[ring->slot].status, __ATOMIC_ACQUIRE) & 1) !=
        ring->phase)
        return false;
    *entry = cq[ring->slot];
    ring_wait(ring);
    return true;
}
