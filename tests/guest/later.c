// SPDX-License-Identifier: BSD-3-Clause

// What happens to a file after it was opened and used: a limit on its size, a
// freeze, and bad addresses whose signal cannot be caught. It passes without
// the shim too.

#include <fcntl.h>
#include <linux/fs.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "tests/guest/check.h"

enum
{
    PAGE = 4096,
    PAGES = 8,
};

static int fd;
static char data[2 * PAGE];

static void
limit(pid_t process, rlim_t bytes)
{
    const struct rlimit wanted = {bytes, RLIM_INFINITY};
    CHECK(syscall(SYS_prlimit64, process, RLIMIT_FSIZE, &wanted, NULL) == 0);
}

static void
expect_limit_of_two_pages(void)
{
    CHECK(pwrite(fd, data, PAGE, 2L * PAGE) == -1 && errno == EFBIG);
    CHECK(pwrite(fd, data, sizeof data, PAGE) == PAGE);
    CHECK(pread(fd, data, PAGE, 2L * PAGE) == PAGE);
    limit(0, RLIM_INFINITY);
    CHECK(pwrite(fd, data, PAGE, 2L * PAGE) == PAGE);
}

static void
a_later_limit_holds(void)
{
    signal(SIGXFSZ, SIG_IGN);
    const struct rlimit two_pages = {2L * PAGE, RLIM_INFINITY};
    CHECK(syscall(SYS_setrlimit, RLIMIT_FSIZE, &two_pages) == 0);
    expect_limit_of_two_pages();

    pid_t child = start_child();
    if (child == 0) {
        limit(getppid(), 2L * PAGE);
        _exit(0);
    }
    CHECK(status_of(child) == 0);
    expect_limit_of_two_pages();

    if ((child = start_child()) == 0) {
        signal(SIGXFSZ, SIG_DFL);
        CHECK(pwrite(fd, data, PAGE, PAGE) == PAGE);
        limit(0, PAGE);
        _exit((int)pwrite(fd, data, PAGE, PAGE));
    }
    CHECK(status_of(child) == 128 + SIGXFSZ);
}

static void
a_write_waits_for_the_thaw(void)
{
    volatile int *step = shared_memory(PAGE);
    const pid_t child = start_child();
    if (child == 0) {
        CHECK(pwrite(fd, "a", 1, 0) == 1);
        for (*step = 1; *step != 2;)
            usleep(100);
        CHECK(pwrite(fd, "b", 1, 0) == 1);
        *step = 3;
        _exit(0);
    }
    while (*step != 1)
        usleep(100);
    CHECK(ioctl(fd, FIFREEZE, 0) == 0);
    *step = 2;
    usleep(5000);
    const bool waits = *step == 2 && pread(fd, data, 1, 0) == 1;
    CHECK(ioctl(fd, FITHAW, 0) == 0 && waits && data[0] == 'a');
    CHECK(status_of(child) == 0 && pread(fd, data, 1, 0) == 1);
    CHECK(data[0] == 'b' && pwrite(fd, data, PAGE, 0) == PAGE);
}

static void *
use_bad_addresses(void *unused)
{
    char *pages = shared_memory(2UL * PAGE);
    CHECK(mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
    CHECK(pread(fd, pages + PAGE, PAGE, 0) == -1 && errno == EFAULT);
    CHECK(pwrite(fd, pages + PAGE, PAGE, 0) == -1 && errno == EFAULT);
    CHECK(pread(fd, pages, 2UL * PAGE, 0) == PAGE);
    // One that is not canonical, and one that raises SIGBUS.
    CHECK(preadv(fd, (void *)(1UL << 60), 1, 0) == -1 && errno == EFAULT);
    char *past_end = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED,
                          memfd_create("empty", 0), 0);
    CHECK(past_end != MAP_FAILED);
    CHECK(pread(fd, past_end, PAGE, 0) == -1 && errno == EFAULT);
    return unused;
}

static void
bad_addresses_are_errors(void)
{
    signal(SIGSEGV, SIG_IGN);
    use_bad_addresses(NULL);
    signal(SIGSEGV, SIG_DFL);

    const uint64_t all = UINT64_MAX;
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all) == 0);
    use_bad_addresses(NULL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, use_bad_addresses, NULL) == 0 &&
          pthread_join(thread, NULL) == 0);
}

int
main(int argc, char **argv)
{
    fd = open("file", O_RDWR | O_CREAT, 0644);
    for (int i = 0; i < 2 * PAGES; ++i)
        CHECK(pwrite(fd, data, PAGE, i % PAGES * PAGE) == PAGE);
    CHECK(argc == 2);
    if (strcmp(argv[1], "limit") == 0)
        a_later_limit_holds();
    else if (strcmp(argv[1], "freeze") == 0)
        a_write_waits_for_the_thaw();
    else
        bad_addresses_are_errors();

    // Whatever happened, requests go direct again.
    for (int i = 0; i < 100; ++i)
        CHECK(pwrite(fd, data, PAGE, 0) == PAGE);
    return 0;
}
