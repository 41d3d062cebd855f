/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Asynchronous pread() and pwrite() (Moneta-D section 4.2). A program needs
 * only this header, and must be built position-independent, as is Debian's
 * default. Under the shim a request overlaps what the program does next;
 * anywhere else it is over when the call that starts it returns. On bypassd
 * and mediated, a thread overlaps up to 63 requests, each of whole blocks
 * within the file and of at most ssd.max_transfer bytes.
 *
 * Until vba_async_wait() has returned or vba_async_test() has said true, the
 * descriptor stays open, the data is the request's, and the structure is
 * neither moved nor used by two threads at once. Requests may end in any
 * order, and overlapping ones may interleave.
 */
#ifndef VBASIM_ASYNC_H
#define VBASIM_ASYNC_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Its fields are private. */
struct vba_async
{
    ssize_t result;
    int error;
    bool finished;
    uint64_t state[14];
};

/* Private too. The shim defines them. */
__attribute__((weak)) void vba_async_start(struct vba_async *io, bool write,
                                           int fd, void *data, size_t length,
                                           off_t offset);
__attribute__((weak)) void vba_async_advance(struct vba_async *io, bool wait);

static inline void
vba_async_finish(struct vba_async *io, ssize_t result)
{
    io->result = result;
    io->error = errno;
    io->finished = true;
}

/* The public calls. */

static inline void
vba_pread_async(struct vba_async *io, int fd, void *data, size_t length,
                off_t offset)
{
    if (vba_async_start)
        vba_async_start(io, false, fd, data, length, offset);
    else
        vba_async_finish(io, pread(fd, data, length, offset));
}

static inline void
vba_pwrite_async(struct vba_async *io, int fd, const void *data, size_t length,
                 off_t offset)
{
    if (vba_async_start)
        vba_async_start(io, true, fd, (void *)data, length, offset);
    else
        vba_async_finish(io, pwrite(fd, data, length, offset));
}

/* Moves the request on, and says whether it has ended. */
static inline bool
vba_async_test(struct vba_async *io)
{
    if (!io->finished)
        vba_async_advance(io, false);
    return io->finished;
}

/*
 * Returns what pread() or pwrite() would, and sets errno as they do. In a
 * child of fork(), a request that was under way fails with ECANCELED.
 */
static inline ssize_t
vba_async_wait(struct vba_async *io)
{
    if (!io->finished)
        vba_async_advance(io, true);
    if (io->result < 0)
        errno = io->error;
    return io->result;
}

#ifdef __cplusplus
}
#endif

#endif
