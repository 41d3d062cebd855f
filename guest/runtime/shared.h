// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Maps a file that processes share, or returns NULL. With O_CREAT it makes the
// file. Every user may write to that, because a program may give up root.
static inline void *
map_shared(const char *path, int flags, size_t bytes)
{
    const int fd = open(path, O_RDWR | O_CLOEXEC | flags, 0);
    if (fd < 0)
        return NULL;
    void *memory = MAP_FAILED;
    if (!(flags & O_CREAT) ||
        (fchmod(fd, 0666) == 0 && ftruncate(fd, (off_t)bytes) == 0))
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}
