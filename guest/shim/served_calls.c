// SPDX-License-Identifier: BSD-3-Clause

// The calls that the shim serves.

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "guest/shim/real.h"
#include "guest/shim/route.h"

static int
open_and_map(int directory, const char *path, int flags, mode_t mode)
{
    const int fd = REAL(openat)(directory, path, flags, mode);
    file_opened(fd, flags);
    return fd;
}

static mode_t
mode_argument(int flags, va_list arguments)
{
    return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE
               ? va_arg(arguments, mode_t)
               : 0;
}

EXPORT int
open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = mode_argument(flags, arguments);
    va_end(arguments);
    return open_and_map(AT_FDCWD, path, flags, mode);
}

EXPORT int
openat(int directory, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = mode_argument(flags, arguments);
    va_end(arguments);
    return open_and_map(directory, path, flags, mode);
}

EXPORT int
creat(const char *path, mode_t mode)
{
    return open_and_map(AT_FDCWD, path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

EXPORT int
close(int fd)
{
    if (fd >= 0)
        file_forget(fd, fd);
    return REAL(close)(fd);
}

EXPORT ssize_t
read(int fd, void *data, size_t length)
{
    struct file *file = file_find(fd);
    if (!file)
        return REAL(read)(fd, data, length);
    return route_at_position(file,
                             (struct request){fd, false, data, length, 0});
}

EXPORT ssize_t
write(int fd, const void *data, size_t length)
{
    struct file *file = file_find(fd);
    if (!file)
        return REAL(write)(fd, data, length);
    return route_at_position(
        file, (struct request){fd, true, (char *)data, length, 0});
}

EXPORT ssize_t
pread(int fd, void *data, size_t length, off_t offset)
{
    struct file *file = file_find(fd);
    if (!file)
        return REAL(pread)(fd, data, length, offset);
    return route_at_offset(file,
                           (struct request){fd, false, data, length, offset});
}

EXPORT ssize_t
pwrite(int fd, const void *data, size_t length, off_t offset)
{
    struct file *file = file_find(fd);
    if (!file)
        return REAL(pwrite)(fd, data, length, offset);
    return route_at_offset(
        file, (struct request){fd, true, (char *)data, length, offset});
}

EXPORT off_t
lseek(int fd, off_t offset, int whence)
{
    struct file *file = file_find(fd);
    return file ? route_seek(file, offset, whence)
                : REAL(lseek)(fd, offset, whence);
}

EXPORT int
fsync(int fd)
{
    struct file *file = file_find(fd);
    return file && !route_flush(file) ? -1 : REAL(fsync)(fd);
}

EXPORT int
fdatasync(int fd)
{
    struct file *file = file_find(fd);
    return file && !route_flush(file) ? -1 : REAL(fdatasync)(fd);
}

ALIAS(open64, open);
ALIAS(openat64, openat);
ALIAS(creat64, creat);
ALIAS(pread64, pread);
ALIAS(pwrite64, pwrite);
ALIAS(lseek64, lseek);

// Programs built with _FORTIFY_SOURCE call these, by the C library's names.
// NOLINTBEGIN(bugprone-reserved-identifier)

EXPORT int
__open_2(const char *path, int flags)
{
    return open_and_map(AT_FDCWD, path, flags, 0);
}

EXPORT int
__openat_2(int directory, const char *path, int flags)
{
    return open_and_map(directory, path, flags, 0);
}

EXPORT ssize_t
__read_chk(int fd, void *data, size_t length, size_t room)
{
    if (length > room)
        abort();
    return read(fd, data, length);
}

EXPORT ssize_t
__pread_chk(int fd, void *data, size_t length, off_t offset, size_t room)
{
    if (length > room)
        abort();
    return pread(fd, data, length, offset);
}

EXPORT __typeof__(__open_2) __open64_2 __attribute__((alias("__open_2")));
EXPORT __typeof__(__openat_2) __openat64_2
    __attribute__((alias("__openat_2")));
EXPORT __typeof__(__pread_chk) __pread64_chk
    __attribute__((alias("__pread_chk")));

// NOLINTEND(bugprone-reserved-identifier)
