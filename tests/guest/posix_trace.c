// SPDX-License-Identifier: BSD-3-Clause

// posix_trace SEED STEPS: prints the outcome of random file operations, which
// must be the same with and without the shim.

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/guest/check.h"

enum
{
    SLOTS = 3,
    SPAN = 1 << 18,
};

static _Alignas(4096) char data[SPAN];

static long
amount(long limit)
{
    const long any = (long)below(limit);
    return below(4) ? any / 4096 * 4096 : below(2) ? any / 512 * 512 : any;
}

static long
digest(long length)
{
    unsigned long sum = length;
    for (long i = 0; i < length; ++i)
        sum = sum * 31 + data[i];
    return length < 0 ? length : (long)(sum >> 1);
}

static int
open_one(void)
{
    const int modes[] = {O_RDWR, O_RDWR, O_RDWR, O_RDONLY, O_WRONLY};
    const int extras[] = {0,        0,        0,        0,      0,
                          O_DIRECT, O_DIRECT, O_APPEND, O_SYNC, O_TRUNC};
    const int flags = modes[below(5)];
    const int extra = extras[below(10)];
    return open(below(3) ? "a" : "b", O_CREAT | flags | extra, 0644);
}

static long
read_in_child(int fd)
{
    fflush(stdout);
    if (fork() == 0)
        _exit(digest(read(fd, data, 4096)) & 0x7F);
    int status = 0;
    wait(&status);
    return status;
}

static long
through_mmap(int fd)
{
    struct stat status;
    fstat(fd, &status);
    char *page = status.st_size
                     ? mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
    if (page == MAP_FAILED)
        return 0;
    const long before = (unsigned char)page[0]++;
    const long after = digest(pread(fd, data, 4096, 0));
    munmap(page, 1);
    return before ^ after;
}

// Operations that the shim leaves to the kernel.
static long
rare_step(int *fd, long length, long offset)
{
    const int old = *fd;
    switch (below(7)) {
    case 0:
        return ftruncate(old, offset);
    case 1:
        return fallocate(
            old, below(2) ? 0 : FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            offset, length);
    case 2:
        *fd = dup(old);
        return close(old);
    case 3:
        return digest(readv(old, &(struct iovec){data, length}, 1));
    case 4:
        return read_in_child(old);
    case 5:
        return through_mmap(old);
    default:
        return digest(pread(old, data, length, -offset));
    }
}

static long
step(int *fd, unsigned kind)
{
    const long length = amount(below(10) ? 20000 : SPAN);
    const long offset = amount(SPAN);
    fill_randomly(data, length);
    switch (kind) {
    case 0:
        close(*fd);
        return *fd = open_one();
    case 1:
        return below(2) ? fsync(*fd) : rare_step(fd, length, offset);
    case 2:
        return lseek(*fd, offset, SEEK_SET);
    case 3:
        return lseek(*fd, offset - SPAN / 2, below(2) ? SEEK_CUR : SEEK_END);
    case 4:
        return write(*fd, data, length);
    case 5:
        return pwrite(*fd, data, length, offset);
    case 6:
    case 7:
        return digest(read(*fd, data, length));
    default:
        return digest(pread(*fd, data, length, offset));
    }
}

int
main(int argc, char **argv)
{
    CHECK(argc == 3);
    generator.state = strtoul(argv[1], NULL, 10);
    int fds[SLOTS];
    for (int i = 0; i < SLOTS; ++i)
        fds[i] = open_one();
    for (long steps = strtol(argv[2], NULL, 10); steps > 0; --steps) {
        int *fd = &fds[below(SLOTS)];
        const unsigned kind = below(10);
        const long outcome = step(fd, kind);
        const int error = outcome < 0 ? errno : 0;
        printf("%u: %ld %d at %ld\n", kind, outcome, error,
               lseek(*fd, 0, SEEK_CUR));
    }
    return 0;
}
