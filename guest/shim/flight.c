// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/flight.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/param.h>
#include <x86intrin.h>

#include "guest/shim/channel.h"
#include "guest/shim/counters.h"
#include "guest/shim/options.h"

enum
{
    // Others may evict a record before it is used. After this many misses,
    // the kernel gets the request.
    MOST_MISSES = 16,
};

// A command that is out. It belongs to the thread that has its first tag.
static struct __attribute__((aligned(64))) piece
{
    uint64_t tags;
    size_t skip; // bytes of the transfer before it
    size_t length;
    uint64_t issued_at;
    unsigned misses;
} pieces[64];

struct trip
{
    struct flight *flight;
    const struct transfer *transfer;
    bool write;
    bool waits;
};

// Moneta-D 4.3: the hole around a write is filled, to keep extents few. The
// driver zeroes what fallocate() gives to a direct file.
static bool
allocate_around(const struct transfer *transfer, uint64_t offset)
{
    const uint64_t size = descriptor_file_size(transfer->descriptor);
    if (!hole_allocation || offset >= size)
        return false;
    const uint64_t start = offset / hole_allocation * hole_allocation;
    count(VBA_ALLOCATIONS, 1);
    return fallocate(transfer->fd, FALLOC_FL_KEEP_SIZE, (off_t)start,
                     (off_t)MIN(hole_allocation, size - start)) == 0;
}

static bool
ask_kernel(const struct trip *trip, uint64_t offset)
{
    const struct transfer *transfer = trip->transfer;
    struct descriptor *descriptor = transfer->descriptor;
    const struct vba_extent question = {.mapping = descriptor->mapping.map.vba,
                                        .channel =
                                            transfer->channel->layout.id,
                                        .offset = offset};
    return extents_fetch(&descriptor->extents, transfer->fd, question) ||
           (errno == ENODATA && trip->write &&
            allocate_around(transfer, offset) &&
            extents_fetch(&descriptor->extents, transfer->fd, question));
}

// Unless the length is 0, it returns with the maps locked.
static struct span
locate(const struct trip *trip, size_t skip)
{
    struct descriptor *descriptor = trip->transfer->descriptor;
    const uint64_t offset = trip->transfer->offset + skip;
    for (int misses = 0; misses < MOST_MISSES; ++misses) {
        extents_lock();
        if (descriptor_is_detached(descriptor)) {
            extents_unlock();
            break;
        }
        const uint64_t start = __rdtsc();
        const struct span span = extents_find(
            &descriptor->extents,
            __atomic_load_n(&descriptor->shared->layout, __ATOMIC_SEQ_CST),
            offset);
        if (span.length > 0) {
            count(VBA_LOOKUP_TICKS, __rdtsc() - start);
            count(VBA_LOOKUPS, 1);
            return span;
        }
        extents_unlock();
        const bool found = ask_kernel(trip, offset);
        count(VBA_SOFT_MISSES, 1);
        count(VBA_SOFT_MISS_TICKS, __rdtsc() - start);
        if (!found)
            break;
    }
    return (struct span){0, 0};
}

static void
issue(const struct trip *trip, unsigned tag, uint64_t address)
{
    pieces[tag].issued_at = __rdtsc();
    channel_issue(trip->transfer->channel, VBA_MONETA_COMMAND,
                  (struct vba_moneta_command){.address = address,
                                              .length = pieces[tag].length,
                                              .tag = tag,
                                              .write = trip->write});
    count_command();
}

static bool
copy(const struct trip *trip, unsigned tag)
{
    return buffers_copy(&trip->transfer->buffers, pieces[tag].skip,
                        channel_slice(trip->transfer->channel, tag),
                        pieces[tag].length, !trip->write);
}

// The maps are locked. Returns UNDER_WAY if no tag is free.
static enum outcome
issue_next(const struct trip *trip, struct span span)
{
    struct flight *flight = trip->flight;
    struct channel *channel = trip->transfer->channel;
    size_t length = MIN(span.length, flight->length - flight->issued);
    const uint64_t tags = channel_take_tags(channel, &length, trip->waits);
    if (!tags)
        return UNDER_WAY;
    const unsigned tag = __builtin_ctzll(tags);
    pieces[tag].tags = tags;
    pieces[tag].skip = flight->issued;
    pieces[tag].length = length;
    pieces[tag].misses = 0;
    if (trip->write && !copy(trip, tag)) {
        channel_give_tags(channel, tags);
        return BAD_ADDRESS;
    }
    issue(trip, tag, span.address);
    flight->tags |= (uint64_t)1 << tag;
    flight->issued += length;
    return DONE;
}

static enum outcome
issue_all(const struct trip *trip)
{
    enum outcome outcome = DONE;
    while (outcome == DONE && trip->flight->issued < trip->flight->length) {
        const struct span span = locate(trip, trip->flight->issued);
        if (span.length == 0)
            return REFUSED;
        outcome = issue_next(trip, span);
        extents_unlock();
    }
    return outcome;
}

// A hard miss: the map had the extent, and the drive had no record of it. A
// write's data is still in the buffer.
static bool
issue_again(const struct trip *trip, unsigned tag)
{
    struct piece *piece = &pieces[tag];
    const uint64_t first_issued = piece->issued_at;
    struct span span = {0, 0};
    if (++piece->misses < MOST_MISSES &&
        ask_kernel(trip, trip->transfer->offset + piece->skip))
        span = locate(trip, piece->skip);
    if (span.length >= piece->length)
        issue(trip, tag, span.address);
    if (span.length > 0)
        extents_unlock();
    count(VBA_HARD_MISSES, 1);
    count(VBA_HARD_MISS_TICKS, __rdtsc() - first_issued);
    return span.length >= piece->length;
}

static void
retire(struct flight *flight, struct channel *channel, unsigned tag)
{
    flight->tags &= ~((uint64_t)1 << tag);
    channel_give_tags(channel, pieces[tag].tags);
}

static enum outcome
reap(const struct trip *trip)
{
    struct channel *channel = trip->transfer->channel;
    for (uint64_t tags = trip->flight->tags; tags; tags &= tags - 1) {
        const unsigned tag = __builtin_ctzll(tags);
        const enum vba_moneta_status status = channel_poll(channel, tag);
        if (status == VBA_MONETA_PENDING ||
            (status == VBA_MONETA_DENIED && issue_again(trip, tag)))
            continue;
        const bool copied =
            status == VBA_MONETA_OK && (trip->write || copy(trip, tag));
        retire(trip->flight, channel, tag);
        if (!copied)
            return status == VBA_MONETA_OK ? BAD_ADDRESS : REFUSED;
    }
    return DONE;
}

// Their holders may be on this core or on another.
static void
wait_for_a_tag(void)
{
    _mm_pause();
    sched_yield();
}

static enum outcome
fly(const struct trip *trip)
{
    const struct flight *flight = trip->flight;
    for (;;) {
        const enum outcome issued = issue_all(trip);
        if (issued != DONE && issued != UNDER_WAY)
            return issued;
        if (trip->waits && flight->tags)
            channel_wait(trip->transfer->channel,
                         __builtin_ctzll(flight->tags), trip->transfer->fd);
        else if (trip->waits)
            wait_for_a_tag();
        const enum outcome reaped = reap(trip);
        if (reaped != DONE || (issued == DONE && !flight->tags))
            return reaped;
        if (!trip->waits)
            return UNDER_WAY;
    }
}

__attribute__((noinline)) enum outcome
flight_advance(struct flight *flight, const struct transfer *transfer,
               bool write, bool waits)
{
    // The file's size may have changed what there is to read.
    if (flight->length != transfer->length)
        flight_abandon(flight, transfer->channel, transfer->fd);
    flight->channel = transfer->channel->layout.serial;
    flight->length = transfer->length;
    const enum outcome outcome =
        fly(&(struct trip){flight, transfer, write, waits});
    if (outcome != UNDER_WAY)
        flight_abandon(flight, transfer->channel, transfer->fd);
    return outcome;
}

bool
flight_is_waiting(const struct flight *flight, struct channel *channel)
{
    for (uint64_t tags = flight->tags; tags; tags &= tags - 1) {
        if (channel_poll(channel, __builtin_ctzll(tags)) != VBA_MONETA_PENDING)
            return false;
    }
    return flight->issued == flight->length;
}

void
flight_abandon(struct flight *flight, struct channel *channel, int fd)
{
    while (flight->tags) {
        const unsigned tag = __builtin_ctzll(flight->tags);
        if (channel_wait(channel, tag, fd) == VBA_MONETA_DENIED)
            count(VBA_HARD_MISSES, 1);
        retire(flight, channel, tag);
    }
    flight->issued = 0;
}

__attribute__((noinline)) enum outcome
flight_flush(struct channel *channel, int fd)
{
    size_t length = 1;
    uint64_t tags = 0;
    while (!(tags = channel_take_tags(channel, &length, true)))
        wait_for_a_tag();
    const unsigned tag = __builtin_ctzll(tags);
    channel_issue(channel, VBA_MONETA_FLUSH,
                  (struct vba_moneta_command){.length = 1, .tag = tag});
    count_command();
    count(VBA_FLUSHES, 1);
    const enum vba_moneta_status status = channel_wait(channel, tag, fd);
    channel_give_tags(channel, tags);
    return status == VBA_MONETA_OK ? DONE : REFUSED;
}
