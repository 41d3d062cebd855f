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
    *ring = (struct ring){
        .layout = layout, .base = (char *)layout.address, .phase = 1};

    // Every transfer starts at the buffer's first page, so one list serves
    // all.
    uint64_t *list = (uint64_t *)(ring->base + VBA_QUEUE_PRP_LIST);
    for (size_t page = 1; page < layout.max_transfer / VBA_NVME_PAGE; ++page)
        list[page - 1] =
            layout.address + VBA_QUEUE_BUFFER + page * VBA_NVME_PAGE;
    return true;
}

void
ring_close(struct ring *ring)
{
    munmap(ring->base, ring->layout.length);
    ring->base = NULL;
}

struct vba_nvme_command
ring_transfer(const struct ring *ring, uint8_t opcode, uint64_t vba,
              size_t length, uint32_t block_size)
{
    const uint64_t buffer = ring->layout.address + VBA_QUEUE_BUFFER;
    const bool needs_list = length > (size_t)2 * VBA_NVME_PAGE;
    return (struct vba_nvme_command){
        .opcode = opcode,
        .nsid = VBA_NVME_NAMESPACE,
        .prp1 = buffer,
        .prp2 = needs_list ? ring->layout.address + VBA_QUEUE_PRP_LIST
                           : buffer + VBA_NVME_PAGE,
        .dw10 = (uint32_t)vba,
        .dw11 = vba >> 32,
        .dw12 = (length >> __builtin_ctz(block_size)) - 1,
    };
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
ring_submit(const struct ring *ring, const struct vba_nvme_command *command)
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

    // Acquire: the buffer is read only after the entry shows that it is full.
    // There is no pause instruction here, as it would blur the latency.
    uint16_t status = 0;
    do {
        status = __atomic_load_n(field, __ATOMIC_ACQUIRE);
    } while ((status & 1) != phase);

    __atomic_store_n(doorbell(ring, true), next, __ATOMIC_RELAXED);
    ring->slot = next;
    ring->phase ^= next == 0;
    return vba_nvme_status_of(status);
}
