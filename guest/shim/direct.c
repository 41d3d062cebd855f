// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/direct.h"

#include <string.h>
#include <sys/param.h>

#include "guest/shim/counters.h"
#include "guest/shim/spread.h"

// As much of a transfer as fits the DMA buffer.
struct chunk
{
    uint64_t start; // in the file, of its first block
    size_t span;    // whole blocks
    size_t skip;    // bytes before the program's
    size_t length;  // the program's
};

static const struct vba_fmap *
map_of(const struct transfer *transfer)
{
    return &transfer->descriptor->mapping.map;
}

// Returns the next chunk, and gives the ring a buffer for it.
static struct chunk
chunk_at(const struct transfer *transfer, size_t moved)
{
    const uint64_t partial = map_of(transfer)->block_size - 1;
    const uint64_t offset = transfer->offset + moved;
    const size_t skip = offset & partial;
    const size_t length = MIN(transfer->length - moved,
                              transfer->ring->layout.max_transfer - skip);
    const size_t span = (skip + length + partial) & ~partial;
    if (transfer->ring->window)
        spread_move_on(transfer->ring, span);
    return (struct chunk){offset - skip, span, skip, length};
}

static bool
execute(struct ring *ring, const struct vba_nvme_command *command)
{
    ring_submit(ring, command);
    count_command();
    const uint16_t status = ring_wait(ring);
    if (status == VBA_NVME_OK)
        return true;
    if (status == VBA_NVME_QUEUE_DELETED)
        ring_close(ring);
    return false;
}

static struct vba_nvme_command
command_for(const struct transfer *transfer, uint8_t opcode, uint64_t offset,
            size_t length)
{
    return ring_transfer(
        transfer->ring, opcode, transfer->descriptor->shared->nsid,
        map_of(transfer)->vba + offset, length, map_of(transfer)->block_size);
}

static bool
move(const struct transfer *transfer, uint8_t opcode,
     const struct chunk *chunk)
{
    struct vba_nvme_command command =
        command_for(transfer, opcode, chunk->start, chunk->span);
    if (opcode == VBA_NVME_WRITE && transfer->is_durable)
        command.dw12 |= VBA_NVME_FORCE_UNIT_ACCESS;
    return execute(transfer->ring, &command);
}

enum outcome
direct_read(const struct transfer *transfer)
{
    for (size_t moved = 0; moved < transfer->length;) {
        const struct chunk chunk = chunk_at(transfer, moved);
        if (!move(transfer, VBA_NVME_READ, &chunk))
            return REFUSED;
        if (!buffers_copy(&transfer->buffers, moved,
                          transfer->ring->buffer + chunk.skip, chunk.length,
                          true))
            return BAD_ADDRESS;
        moved += chunk.length;
    }
    return DONE;
}

// Puts the file's block at `start + place` into the buffer at `place`.
static bool
fetch_block(const struct transfer *transfer, uint64_t start, size_t place,
            uint64_t file_size)
{
    const uint32_t size = map_of(transfer)->block_size;
    if (start + place >= file_size) {
        memset(transfer->ring->buffer + place, 0, size);
        return true;
    }
    struct vba_nvme_command command =
        command_for(transfer, VBA_NVME_READ, start + place, size);
    command.prp1 += place;
    return execute(transfer->ring, &command);
}

enum outcome
direct_write(const struct transfer *transfer, uint64_t file_size)
{
    for (size_t moved = 0; moved < transfer->length;) {
        const struct chunk chunk = chunk_at(transfer, moved);
        const size_t last = chunk.span - map_of(transfer)->block_size;
        const bool head = chunk.skip > 0;
        const bool tail =
            chunk.skip + chunk.length < chunk.span && !(head && last == 0);
        if ((head && !fetch_block(transfer, chunk.start, 0, file_size)) ||
            (tail && !fetch_block(transfer, chunk.start, last, file_size)))
            return REFUSED;
        if (!buffers_copy(&transfer->buffers, moved,
                          transfer->ring->buffer + chunk.skip, chunk.length,
                          false))
            return BAD_ADDRESS;
        if (!move(transfer, VBA_NVME_WRITE, &chunk))
            return REFUSED;
        moved += chunk.length;
    }
    return DONE;
}

enum outcome
direct_flush(const struct transfer *transfer)
{
    const struct vba_nvme_command flush = {
        .opcode = VBA_NVME_FLUSH, .nsid = transfer->descriptor->shared->nsid};
    count(VBA_FLUSHES, 1);
    return execute(transfer->ring, &flush) ? DONE : REFUSED;
}
