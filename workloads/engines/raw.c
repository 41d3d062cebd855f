// SPDX-License-Identifier: BSD-3-Clause

// An SPDK-style queue: LBAs, polling, and DMA straight to the job's buffers,
// which the IOMMU translates as it would under VFIO.

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "guest/abi/driver.h"
#include "workloads/engines/blocks.h"

struct second_prp
{
    uint64_t value;
    const char *buffer; // the one that it describes
    uint64_t *list;     // only for more than two pages
};

struct raw
{
    struct engine engine;
    struct blocks blocks;
    char *base;
    uint32_t entries;
    uint32_t tail;
    uint32_t announced; // the tail that the drive knows
    uint32_t head;
    uint16_t phase;
    struct second_prp *second_prps; // for each request in flight
};

static void
describe(struct second_prp *second, const char *buffer, uint64_t bytes)
{
    second->buffer = buffer;
    for (uint64_t page = 1; second->list && page * VBA_NVME_PAGE < bytes;
         ++page)
        second->list[page - 1] = (uintptr_t)buffer + page * VBA_NVME_PAGE;
    second->value = second->list ? (uintptr_t)second->list
                                 : (uintptr_t)buffer + VBA_NVME_PAGE;
}

static void
queue(struct engine *engine, struct io *io)
{
    struct raw *raw = (struct raw *)engine;
    struct vba_nvme_command *entry =
        (struct vba_nvme_command *)(raw->base + VBA_QUEUE_SQ) + raw->tail;
    *entry = blocks_command(&raw->blocks, io->access);
    entry->id = io->index;
    entry->prp1 = (uintptr_t)io->buffer;
    struct second_prp *second = &raw->second_prps[io->index];
    if (second->buffer != io->buffer)
        describe(second, io->buffer, engine->setup.bytes);
    entry->prp2 = second->value;
    raw->tail = raw->tail + 1 == raw->entries ? 0 : raw->tail + 1;
}

static void
exchange(struct engine *engine, size_t count, struct io **ended)
{
    struct raw *raw = (struct raw *)engine;
    const struct vba_nvme_completion *cq = (void *)(raw->base + VBA_QUEUE_CQ);
    char *doorbells = raw->base + VBA_QUEUE_DOORBELL;
    // Release: the entries and the buffers are written before the drive looks.
    if (raw->announced != raw->tail)
        __atomic_store_n((uint32_t *)doorbells, raw->announced = raw->tail,
                         __ATOMIC_RELEASE);

    for (size_t found = 0; found < count; ++found) {
        const struct vba_nvme_completion *entry = &cq[raw->head];
        const uint16_t phase = raw->phase;
        // Acquire: the entry and the buffer are read only after its phase.
        uint16_t status = 0;
        do {
            status = __atomic_load_n(&entry->status, __ATOMIC_ACQUIRE);
        } while ((status & 1) != phase);
        struct io *io = ended[found] = &engine->setup.ios[entry->id];
        if (vba_nvme_status_of(status) != VBA_NVME_OK)
            errx(1, "request at offset %lu: NVMe status %#x",
                 io->access.offset, vba_nvme_status_of(status));
        raw->head = raw->head + 1 == raw->entries ? 0 : raw->head + 1;
        raw->phase ^= raw->head == 0;
    }
    if (count)
        __atomic_store_n((uint32_t *)(doorbells + VBA_NVME_DOORBELL_STRIDE),
                         raw->head, __ATOMIC_RELAXED);
}

static size_t
poll_once(struct engine *engine, size_t most, struct io **ended)
{
    const struct raw *raw = (struct raw *)engine;
    const struct vba_nvme_completion *cq = (void *)(raw->base + VBA_QUEUE_CQ);
    const size_t found =
        most && (__atomic_load_n(&cq[raw->head].status, __ATOMIC_RELAXED) &
                 1) == raw->phase;
    exchange(engine, found, ended);
    return found;
}

static struct engine *
start(const struct engine_setup *setup)
{
    struct vba_queue layout;
    if (ioctl(setup->fd, VBA_IOC_RAW_QUEUE, &layout) != 0)
        err(1, "making a raw queue");
    if (setup->depth >= layout.entries)
        errx(1, "a raw queue holds %u commands", layout.entries - 1);
    struct raw *raw = allocate(sizeof *raw);
    *raw = (struct raw){.engine = {*setup, queue, exchange, poll_once},
                        .blocks = blocks_of(setup),
                        .base = (char *)layout.address,
                        .entries = layout.entries,
                        .phase = 1,
                        .second_prps =
                            allocate(setup->depth * sizeof *raw->second_prps)};
    const bool needs_lists = setup->bytes > 2UL * VBA_NVME_PAGE;
    for (uint64_t i = 0; i < setup->depth; ++i)
        raw->second_prps[i] = (struct second_prp){
            .list = needs_lists ? allocate(VBA_NVME_PAGE) : NULL};
    if (mlock((void *)setup->buffers->base,
              window_bytes(setup->buffers, PATTERN_BLOCK)) != 0)
        err(1, "locking the buffers");
    return &raw->engine;
}

REGISTER_ENGINE("raw", start)
