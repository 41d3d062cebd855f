// SPDX-License-Identifier: BSD-3-Clause

// What guest/include/vbasim/async.h calls when the shim is loaded.

#include <errno.h>

#include "guest/include/vbasim/async.h"
#include "guest/shim/options.h"
#include "guest/shim/route.h"

#define EXPORTED __attribute__((visibility("default")))

// In the `state` of a struct vba_async.
struct __attribute__((may_alias)) state
{
    struct iovec part;
    off_t offset;
    int fd;
    bool write;
    struct flight flight; // on a channel
    struct lane lane;     // on a queue
};

_Static_assert(sizeof(struct state) <= sizeof((struct vba_async){0}.state),
               "struct vba_async is part of the ABI");

EXPORTED void
vba_async_advance(struct vba_async *io, bool wait)
{
    struct state *state = (struct state *)io->state;
    struct request request = {
        .fd = state->fd,
        .write = state->write,
        .buffers = {.parts = &state->part, .count = 1, .parts_are_ours = true},
        .offset = state->offset,
        .flight = uses_channels ? &state->flight : NULL,
        .returns_early = !wait};
    const struct call call = {state->write ? SYS_pwrite64 : SYS_pread64,
                              {state->fd, (long)state->part.iov_base,
                               (long)state->part.iov_len, state->offset},
                              false};
    const int saved_errno = errno;
    io->finished = uses_channels ? route_async(&request, &call, &io->result)
                                 : route_overlapped(&request, &state->lane,
                                                    &call, &io->result);
    io->error = errno;
    errno = saved_errno;
}

EXPORTED void
vba_async_start(struct vba_async *io, bool write, int fd, void *data,
                size_t length, off_t offset)
{
    *(struct state *)io->state = (struct state){
        .part = {data, length}, .offset = offset, .fd = fd, .write = write};
    vba_async_advance(io, false);
}
