// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stddef.h>

#include "guest/abi/driver.h"
#include "guest/abi/moneta.h"

// A Moneta-D channel, which all the threads of a process use at once.

enum completion
{
    BY_DMA,
    BY_FORWARDING,
    BY_SLEEPING,
};

struct channel
{
    struct vba_channel_layout layout;
    struct vba_moneta_widths widths;
    enum completion completion;
    char *base;
    uint32_t slice; // bytes of the buffer per tag
    uint64_t free_tags;
    uint32_t completions_seen;
};

// Makes a channel on the drive that holds the file. Returns false, with errno
// set, if there is none to be had.
bool channel_open(struct channel *channel, int fd, enum completion completion,
                  bool merges);
void channel_close(struct channel *channel);

// Takes adjacent tags for as much of `*length` as one command can then move,
// and sets it to that. Returns them as bits, or 0 if none is free. The last
// tag is only for a caller that `waits` for its commands before it returns to
// the program, so such a caller always gets a tag in the end.
uint64_t channel_take_tags(struct channel *channel, size_t *length,
                           bool waits);
void channel_give_tags(struct channel *channel, uint64_t tags);

static inline char *
channel_slice(const struct channel *channel, unsigned tag)
{
    return channel->base + VBA_CHANNEL_BUFFER + (size_t)tag * channel->slice;
}

// Writes COMMAND or FLUSH. The channel sets the interrupt bit.
void channel_issue(const struct channel *channel,
                   enum vba_moneta_channel_register which,
                   struct vba_moneta_command command);
enum vba_moneta_status channel_poll(struct channel *channel, unsigned tag);
// `fd` is a file on the drive.
enum vba_moneta_status channel_wait(struct channel *channel, unsigned tag,
                                    int fd);
