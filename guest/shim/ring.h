// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stddef.h>

#include "guest/abi/driver.h"
#include "guest/abi/nvme.h"

// A queue pair. ring.c drives it from user space, and mediated_ring.c, linked
// in its place, through calls.
struct ring
{
    struct vba_queue layout;
    char *base;
    char *buffer;          // for ring_transfer()
    struct window *window; // where that comes from, or NULL
    uint32_t slot;
    uint32_t tail; // for ring_push()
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

static inline uint64_t *
ring_list(const struct ring *ring)
{
    return (uint64_t *)(ring->base + VBA_QUEUE_PRP_LIST);
}

// Fills the PRP list for a buffer.
static inline void
ring_list_pages(uint64_t *list, const char *buffer, size_t length)
{
    for (size_t done = VBA_NVME_PAGE; done < length; done += VBA_NVME_PAGE)
        *list++ = (uintptr_t)buffer + done;
}

static inline uint64_t
ring_second_prp(const char *buffer, const uint64_t *list, size_t length)
{
    return length > (size_t)2 * VBA_NVME_PAGE
               ? (uintptr_t)list
               : (uintptr_t)buffer + VBA_NVME_PAGE;
}

// For ring_open(). Every transfer starts at the buffer's first page, so one
// list of pages serves all.
static inline void
ring_lay_out(struct ring *ring, const struct vba_queue *layout)
{
    char *base = (char *)layout->address;
    *ring = (struct ring){.layout = *layout,
                          .base = base,
                          .buffer = base + VBA_QUEUE_BUFFER,
                          .phase = 1};
    ring_list_pages(ring_list(ring), ring->buffer, layout->max_transfer);
}

// A read or write of whole blocks, with no buffer yet.
static inline struct vba_nvme_command
ring_command(uint8_t opcode, uint32_t nsid, uint64_t vba, size_t length,
             uint32_t block_size)
{
    return (struct vba_nvme_command){
        .opcode = opcode,
        .nsid = nsid,
        .dw10 = (uint32_t)vba,
        .dw11 = vba >> 32,
        .dw12 = (length >> __builtin_ctz(block_size)) - 1,
    };
}

// The same, with the data at the start of the ring's buffer.
static inline struct vba_nvme_command
ring_transfer(const struct ring *ring, uint8_t opcode, uint32_t nsid,
              uint64_t vba, size_t length, uint32_t block_size)
{
    struct vba_nvme_command command =
        ring_command(opcode, nsid, vba, length, block_size);
    command.prp1 = (uintptr_t)ring->buffer;
    command.prp2 = ring_second_prp(ring->buffer, ring_list(ring), length);
    return command;
}

// A ring takes either the next three calls, for one command at a time, or the
// last two.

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

// The queue must have room. These two close a ring whose calls fail.
void ring_push(struct ring *ring, const struct vba_nvme_command *command);
// Takes the next completion, if it is there.
bool ring_pop(struct ring *ring, struct vba_nvme_completion *entry);
