// SPDX-License-Identifier: BSD-3-Clause

// both_ways FILE SIZE REQUESTS: what the kernel wrote, the shim reads, and the
// reverse. syscall() goes around the shim. Prints how many requests the shim
// was given, and leaves the expected bytes in the file "expected".

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/guest/check.h"

static char *expected;
static char *got;
static size_t size;
static unsigned shim_requests;

static void
kernel_writes(const char *path, int flags)
{
    const long fd = syscall(SYS_open, path, O_WRONLY | O_CREAT | flags, 0644);
    CHECK(syscall(SYS_write, fd, expected, size) == (long)size);
    syscall(SYS_close, fd);
}

static void
kernel_reads(const char *path, int flags)
{
    const long fd = syscall(SYS_open, path, O_RDONLY | flags);
    memset(got, 0, size);
    CHECK(syscall(SYS_read, fd, got, size) == (long)size);
    CHECK(memcmp(got, expected, size) == 0);
    syscall(SYS_close, fd);
}

static void
shim_reads(int fd, unsigned requests)
{
    CHECK(lseek(fd, 0, SEEK_SET) == 0 &&
          read(fd, got, size + 1) == (ssize_t)size);
    CHECK(memcmp(got, expected, size) == 0);
    CHECK(read(fd, got, 1) == 0);
    for (unsigned i = 0; i < requests; ++i) {
        const size_t length = 1 + below(20000);
        const size_t offset = below(size - length);
        CHECK(pread(fd, got, length, offset) == (ssize_t)length);
        CHECK(memcmp(got, expected + offset, length) == 0);
    }
    shim_requests += 1 + requests;
}

static void
shim_writes(int fd, unsigned requests)
{
    for (unsigned i = 0; i < requests; ++i) {
        const size_t length = 4096 * (1 + below(i == 0 ? size / 4096 : 5));
        const off_t offset = 4096 * (off_t)below((size - length) / 4096 + 1);
        fill_randomly(expected + offset, length);
        if (i % 2)
            CHECK(pwrite(fd, expected + offset, length, offset) ==
                  (ssize_t)length);
        else
            CHECK(lseek(fd, offset, SEEK_SET) == offset &&
                  write(fd, expected + offset, length) == (ssize_t)length);
    }
    shim_requests += requests;
}

int
main(int argc, char **argv)
{
    CHECK(argc == 4);
    const char *path = argv[1];
    size = strtoul(argv[2], NULL, 10);
    const unsigned requests = strtoul(argv[3], NULL, 10);
    expected = aligned_alloc(4096, size);
    got = aligned_alloc(4096, size + 4096);

    // The kernel's data is still in the page cache when the shim opens the
    // file.
    fill_randomly(expected, size);
    kernel_writes(path, 0);
    const int fd = open(path, O_RDWR);
    shim_reads(fd, requests);
    shim_writes(fd, requests);
    CHECK(fsync(fd) == 0);
    kernel_reads(path, O_DIRECT);

    // Now the two take turns while the shim has the file open.
    kernel_reads(path, 0);
    shim_writes(fd, requests);
    kernel_reads(path, 0);
    fill_randomly(expected, size);
    kernel_writes(path, 0);
    shim_reads(fd, requests);
    shim_writes(fd, requests);
    CHECK(close(fd) == 0);
    kernel_reads(path, 0);

    kernel_writes("expected", 0);
    printf("%u\n", shim_requests);
    return 0;
}
