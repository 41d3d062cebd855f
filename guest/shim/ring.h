// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stddef.h>

#include "guest/abi/driver.h"
#include "guest/abi/nvme.h"

// A queue pair that one thread uses for one command at a time.
struct ring
{
    struct vba_queue layout;
    char *base;
    uint32_t slot;
    uint16_t phase;
};

// Makes a queue pair on the drive that holds the file. Returns false, with
// errno set, if there is none to be had.
bool ring_open(struct ring *ring, int fd);
void ring_close(struct ring *ring);

static inline char *
ring_buffer(const struct ring *ring)
{
    return ring->base + VBA_QUEUE_BUFFER;
}

// A read or write of whole blocks, with the data at the start of the buffer.
struct vba_nvme_command ring_transfer(const struct ring *ring, uint8_t opcode,
                                      uint64_t vba, size_t length,
                                      uint32_t block_size);

void ring_submit(const struct ring *ring,
                 const struct vba_nvme_command *command);

// Polls for the completion of the command last submitted, and returns its
// status.
uint16_t ring_wait(struct ring *ring);

static inline uint16_t
ring_execute(struct ring *ring, const struct vba_nvme_command *command)
{
    ring_submit(ring, command);
    return ring_wait(ring);
}
