// SPDX-License-Identifier: BSD-3-Clause

// Two threads write, sync and read back, while another process resets the
// controller by the sysfs file that the argument names.

#include <fcntl.h>
#include <pthread.h>

#include "tests/guest/check.h"

enum
{
    PAGE = 4096,
    RESETS = 3,
    ROUNDS_AFTER = 600,
};

static int fd;
static volatile int *resets;

static void *
work(void *place)
{
    char written[PAGE];
    char found[PAGE];
    generator.state = (uintptr_t)place;
    for (int after = 0; after < ROUNDS_AFTER; after += *resets == RESETS) {
        fill_randomly(written, PAGE);
        CHECK(pwrite(fd, written, PAGE, (off_t)place) == PAGE);
        CHECK(below(16) != 0 || fdatasync(fd) == 0);
        CHECK(pread(fd, found, PAGE, (off_t)place) == PAGE);
        CHECK(memcmp(written, found, PAGE) == 0);
        // A reset sleeps for long, and spinning is slow to simulate.
        if (*resets < RESETS && below(8) == 0)
            usleep(2000);
    }
    return NULL;
}

int
main(int argc, char **argv)
{
    CHECK(argc == 2);
    resets = shared_memory(PAGE);
    const pid_t child = start_child();
    if (child == 0) {
        for (; *resets < RESETS; ++*resets) {
            usleep(3000);
            write_digit(argv[1], "1");
            usleep(20000);
        }
        _exit(0);
    }
    fd = open("workload.dat", O_RDWR);
    pthread_t other;
    CHECK(pthread_create(&other, NULL, work, (void *)PAGE) == 0);
    work(NULL);
    CHECK(pthread_join(other, NULL) == 0 && status_of(child) == 0);
    return 0;
}
