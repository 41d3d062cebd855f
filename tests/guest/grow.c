// SPDX-License-Identifier: BSD-3-Clause

// grow MEBIBYTES: extends a new file a mebibyte at a time, and reads each new
// end.

#include <fcntl.h>

#include "tests/guest/check.h"

int
main(int argc, char **argv)
{
    CHECK(argc == 2);
    const int fd = open("file", O_RDWR | O_CREAT | O_EXCL, 0644);
    for (long i = 0; i < strtol(argv[1], NULL, 10); ++i) {
        long found = -1;
        CHECK(pwrite(fd, &i, sizeof i, i << 20) == sizeof i);
        CHECK(pread(fd, &found, sizeof found, i << 20) == sizeof found &&
              found == i);
    }
    return 0;
}
