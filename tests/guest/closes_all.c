// SPDX-License-Identifier: BSD-3-Clause

// closes_all: goes on with its I/O after closing descriptors that it did not
// open, and after giving their numbers to other files.

#include <fcntl.h>

#include "tests/guest/check.h"

enum
{
    SHIMS_FD = 512,
};

int
main(void)
{
    char word[4];
    const int fd = open("workload.dat", O_RDWR);
    CHECK(pwrite(fd, "one", 4, 0) == 4 &&
          fcntl(SHIMS_FD, F_GETFD) == FD_CLOEXEC);
    CHECK(open("/dev/null", O_RDONLY) == fd + 1);
    closefrom(fd + 1);
    CHECK(fsync(fd) == 0 && pwrite(fd, "two", 4, 0) == 4);
    CHECK(dup2(STDOUT_FILENO, SHIMS_FD) == SHIMS_FD);
    for (int i = 0; i < 3; ++i)
        CHECK(pread(fd, word, 4, 0) == 4 && strcmp(word, "two") == 0);
    CHECK(write(SHIMS_FD, "kept", 4) == 4);
    return 0;
}
