// SPDX-License-Identifier: BSD-3-Clause

// Signals, faults and cancellation around requests. It passes without the shim
// too.

#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#include "tests/guest/check.h"

enum
{
    PAGE = 4096,
    ALARMS = 100,
};

static int fd;
static sigjmp_buf top;
static volatile long alarms;

// It writes into the block that the interrupted request is writing.
static void
on_alarm(int number, siginfo_t *info, void *context)
{
    const long count = ++alarms;
    CHECK(number == SIGALRM && info->si_code == SI_KERNEL && context);
    CHECK(pwrite(fd, &count, sizeof count, 8) == sizeof count);
    if (count % 4 == 0)
        siglongjmp(top, 1);
}

static void
handlers_do_io_and_jump_out(void)
{
    struct sigaction action = {.sa_sigaction = on_alarm,
                               .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
    CHECK(sigaction(SIGALRM, NULL, &action) == 0 &&
          action.sa_sigaction == on_alarm);
    if (sigsetjmp(top, true) == 0)
        CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 97}, {0, 97}},
                        NULL) == 0);
    for (long found[2]; alarms < ALARMS;) {
        const long before = alarms;
        CHECK(pwrite(fd, &before, sizeof before, 0) == sizeof before);
        CHECK(pread(fd, found, sizeof found, 0) == sizeof found);
        CHECK(found[0] == before && found[1] >= before);
    }
    CHECK(signal(SIGALRM, SIG_IGN) == action.sa_handler);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
}

static void
count_alarm(int number)
{
    alarms += number == SIGALRM;
}

static void
a_handler_for_one_signal_runs_once(void)
{
    alarms = 0;
    struct sigaction action = {.sa_handler = count_alarm,
                               .sa_flags = SA_RESETHAND | SA_NODEFER};
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
    CHECK(sigaction(SIGALRM, NULL, &action) == 0 &&
          !(action.sa_flags & SA_SIGINFO));
    ualarm(50, 0);
    for (char byte = 0; !alarms;)
        CHECK(pread(fd, &byte, 1, 0) == 1);
    CHECK(signal(SIGALRM, SIG_IGN) == SIG_DFL && alarms == 1);
}

static void
on_fault(int number)
{
    siglongjmp(top, number);
}

static void
only_the_programs_own_faults_are_signals(void)
{
    char *pages = shared_memory(2UL * PAGE);
    CHECK(mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
    CHECK(lseek(fd, 0, SEEK_SET) == 0);
    CHECK(read(fd, pages + PAGE, 1) == -1 && errno == EFAULT);
    CHECK(read(fd, pages, 2UL * PAGE) == PAGE &&
          lseek(fd, 0, SEEK_CUR) == PAGE);

    const pid_t child = start_child();
    if (child == 0)
        _exit(*(volatile char *)(pages + PAGE));
    CHECK(status_of(child) == 128 + SIGSEGV);

    CHECK(signal(SIGSEGV, on_fault) == SIG_DFL);
    static volatile bool refused;
    if (sigsetjmp(top, true) == 0) {
        refused = write(fd, pages + PAGE, 1) == -1 && errno == EFAULT;
        *(volatile char *)(pages + PAGE) = 1;
        CHECK(!"reached");
    }
    CHECK(refused);
}

static void *
read_for_ever(void *descriptor)
{
    for (char byte = 0;;) {
        lseek((int)(long)descriptor, 0, SEEK_SET);
        CHECK(read((int)(long)descriptor, &byte, 1) == 1);
    }
    return NULL;
}

static void
reading_is_a_cancellation_point(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    const long descriptors[] = {fd, ends[0]};
    for (int i = 0; i < 2; ++i) {
        pthread_t thread;
        void *result = NULL;
        CHECK(pthread_create(&thread, NULL, read_for_ever,
                             (void *)descriptors[i]) == 0);
        usleep(300);
        CHECK(pthread_cancel(thread) == 0 &&
              pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED);
    }
    CHECK(pwrite(fd, "x", 1, 0) == 1 && close(fd) == 0);
}

int
main(void)
{
    fd = open("file", O_RDWR | O_CREAT, 0644);
    CHECK(fallocate(fd, 0, 0, 4L * PAGE) == 0);
    handlers_do_io_and_jump_out();
    a_handler_for_one_signal_runs_once();
    only_the_programs_own_faults_are_signals();
    reading_is_a_cancellation_point();
    return 0;
}
