// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stddef.h>

#include "guest/abi/driver.h"
#include "guest/abi/nvme.h"

// A queue pair that one thread uses for one command at a time. ring.c drives
// it from user space, and mediated_ring.c, linked in its place, through calls.
struct ring
{
    struct vba_queue layout;
    char *base;
    uint32_t slot;
    uint16_t phase;
    // Of a mediated one.
    int fd;
    uint32_t handle;
};

// Reads the keys of the path, before any ring is opened.
void ring_choose(char **environment);

// Makes a queue pair on the drive that holds the file. Returns false, with
// errno set, if there is none to be had.
bool ring_open(struct ring *ring, int fd);
void ring_close(struct ring *ring);

static inline char *
ring_buffer(const struct ring *ring)
{
    return ring->base + VBA_QUEUE_BUFFER;
}

// For ring_open(). Every transfer starts at the buffer's first page, so one
// list of pages serves all.
static inline void
ring_lay_out(struct ring *ring, const struct vba_queue *layout)
{
    *ring = (struct ring){
        .layout = *layout, .base = (char *)layout->address, .phase = 1};
    uint64_t *list = (uint64_t *)(ring->base + VBA_QUEUE_PRP_LIST);
    for (size_t page = 1; page < layout->max_transfer / VBA_NVME_PAGE; ++page)
        list[page - 1] =
            layout->address + VBA_QUEUE_BUFFER + page * VBA_NVME_PAGE;
}

// A read or write of whole blocks, with the data at the start of the buffer.
static inline struct vba_nvme_command
ring_transfer(const struct ring *ring, uint8_t opcode, uint32_t nsid,
              uint64_t vba, size_t length, uint32_t block_size)
{
    const uint64_t buffer = ring->layout.address + VBA_QUEUE_BUFFER;
    const bool needs_list = length > (size_t)2 * VBA_NVME_PAGE;
    return (struct vba_nvme_command){
        .opcode = opcode,
        .nsid = nsid,
        .prp1 = buffer,
        .prp2 = needs_list ? ring->layout.address + VBA_QUEUE_PRP_LIST
                           : buffer + VBA_NVME_PAGE,
        .dw10 = (uint32_t)vba,
        .dw11 = vba >> 32,
        .dw12 = (length >> __builtin_ctz(block_size)) - 1,
    };
}

void ring_submit(struct ring *ring, const struct vba_nvme_command *command);

// Polls for the completion of the command last submitted, and returns its
// status.
uint16_t ring_wait(struct ring *ring);

static inline uint16_t
ring_execute(struct ring *ring, const struct vba_nvme_command *command)
{
    ring_submit(ring, command);
    return ring_wait(ring);
}
