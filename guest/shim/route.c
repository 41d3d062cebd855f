// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/route.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest/shim/counters.h"
#include "guest/shim/real.h"

// Linux moves no more in one call.
static const size_t MOST_BYTES = 0x7FFFF000;
// ext4 accepts any position up to here.
static const off_t SAFE_POSITION = (off_t)1 << 40;
// Direct I/O to an NVMe drive needs a buffer aligned to this.
static const uintptr_t BUFFER_ALIGNMENT = 4;

struct attempt
{
    enum
    {
        SERVED,
        STALE,    // the map may be out of date
        FALLBACK, // the kernel must serve it
        TRIVIAL,  // the kernel rejects it, or has nothing to do
    } kind;
    enum vba_counter reason;
    size_t length;
};

static bool
is_trivial(const struct file *file, const struct request *request)
{
    const int mode = file->flags & O_ACCMODE;
    return request->length == 0 || request->length > MOST_BYTES ||
           request->offset > INT64_MAX - MOST_BYTES ||
           (mode != O_RDWR && mode != (request->write ? O_WRONLY : O_RDONLY));
}

static bool
is_unaligned(const struct file *file, const struct request *request)
{
    const bool partial = ((request->offset | request->length) &
                          (file->map.block_size - 1)) != 0;
    if (file->flags & O_DIRECT)
        return partial || (uintptr_t)request->data % BUFFER_ALIGNMENT != 0;
    return partial && request->write;
}

// The caller holds the file's lock for reading.
static struct attempt
try_direct(struct file *file, struct request request)
{
    if (is_trivial(file, &request))
        return (struct attempt){.kind = TRIVIAL};
    if (!file->map.vba)
        return (struct attempt){.kind = FALLBACK, .reason = file->reason};
    if (request.write && file->flags & O_APPEND)
        return (struct attempt){.kind = FALLBACK,
                                .reason = VBA_FALLBACK_APPEND};

    uint64_t size = file->map.file_size;
    if (request.offset + request.length > size) {
        struct stat status;
        if (fstat(file->fd, &status) != 0)
            return (struct attempt){.kind = TRIVIAL};
        size = status.st_size;
        if (request.write && request.offset + request.length > size)
            return (struct attempt){.kind = FALLBACK,
                                    .reason = VBA_FALLBACK_APPEND};
        if (request.offset >= size)
            return (struct attempt){.kind = SERVED};
    }
    if (is_unaligned(file, &request))
        return (struct attempt){.kind = FALLBACK,
                                .reason = VBA_FALLBACK_UNALIGNED};
    if (size != file->map.file_size)
        return (struct attempt){.kind = STALE};

    request.length = MIN(request.length, size - request.offset);
    enum outcome outcome = direct_transfer(&file->map, &request);
    if (outcome == DONE && request.write && file->flags & O_DSYNC)
        outcome = direct_flush(&file->map, file->fd);
    if (outcome == NO_QUEUE)
        return (struct attempt){.kind = FALLBACK,
                                .reason = VBA_FALLBACK_NO_QUEUE};
    if (outcome == REFUSED)
        return (struct attempt){.kind = STALE};
    if (request.write)
        __atomic_store_n(&file->modified, true, __ATOMIC_RELAXED);
    count(VBA_DIRECT, 1);
    return (struct attempt){.kind = SERVED, .length = request.length};
}

// BypassD 3.6: after a failure, fmap() again; if that does not help, the
// kernel serves the request. Returns -1 in that case.
static ssize_t
serve_directly(struct file *file, struct request request)
{
    for (bool retried = false;; retried = true) {
        pthread_rwlock_rdlock(&file->lock);
        const unsigned remaps = file->remaps;
        const struct attempt attempt = try_direct(file, request);
        pthread_rwlock_unlock(&file->lock);

        if (attempt.kind == SERVED)
            return (ssize_t)attempt.length;
        if (attempt.kind != STALE || retried) {
            if (attempt.kind != TRIVIAL)
                count(attempt.kind == STALE ? VBA_FALLBACK_REFUSED
                                            : attempt.reason,
                      1);
            return -1;
        }
        file_remap(file, remaps);
    }
}

ssize_t
route_at_offset(struct file *file, struct request request)
{
    const ssize_t moved = serve_directly(file, request);
    if (moved >= 0)
        return moved;
    if (request.write)
        return REAL(pwrite)(request.fd, request.data, request.length,
                            (off_t)request.offset);
    return REAL(pread)(request.fd, request.data, request.length,
                       (off_t)request.offset);
}

// The two bracket a system call that uses the position. The caller holds the
// position's lock, so the file is not handed over in between.
static void
lend_position(const struct file *file)
{
    if (file->map.vba)
        REAL(lseek)(file->fd, file->position, SEEK_SET);
}

static void
reclaim_position(struct file *file)
{
    if (file->map.vba)
        file->position = REAL(lseek)(file->fd, 0, SEEK_CUR);
}

ssize_t
route_at_position(struct file *file, struct request request)
{
    pthread_mutex_lock(&file->position_lock);
    request.offset = file->position;
    ssize_t moved = serve_directly(file, request);
    if (moved >= 0) {
        file->position += moved;
    } else {
        lend_position(file);
        moved = request.write
                    ? REAL(write)(request.fd, request.data, request.length)
                    : REAL(read)(request.fd, request.data, request.length);
        reclaim_position(file);
    }
    pthread_mutex_unlock(&file->position_lock);
    return moved;
}

off_t
route_seek(struct file *file, off_t offset, int whence)
{
    pthread_mutex_lock(&file->position_lock);
    off_t target = -1;
    if (whence == SEEK_SET)
        target = offset;
    else if (whence == SEEK_CUR &&
             __builtin_add_overflow(file->position, offset, &target))
        target = -1;

    if (file->map.vba && target >= 0 && target <= SAFE_POSITION) {
        file->position = target;
    } else {
        lend_position(file);
        target = REAL(lseek)(file->fd, offset, whence);
        reclaim_position(file);
    }
    pthread_mutex_unlock(&file->position_lock);
    return target;
}

bool
route_flush(struct file *file)
{
    pthread_rwlock_rdlock(&file->lock);
    const bool failed =
        file->map.vba && direct_flush(&file->map, file->fd) == REFUSED;
    pthread_rwlock_unlock(&file->lock);
    file_update_time(file);
    if (failed)
        errno = EIO;
    return !failed;
}
