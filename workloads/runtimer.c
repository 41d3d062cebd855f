// SPDX-License-Identifier: BSD-3-Clause

// Runs a program, and marks the region from its first instruction to its call
// of exit. In the background, it runs the program over and over until the
// other tenants have ended.

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/runtime/control.h"

enum
{
    NOT_FOUND = 127,
    KILLED = 128,
    LOOK_MICROSECONDS = 100,
    STAT_BYTES = 256,
};

// The first thread may end alone, and leave the others at work.
static bool
ends_the_process(pid_t child, int status)
{
    return status >> 16 == PTRACE_EVENT_EXIT &&
           ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.orig_rax),
                  0L) != SYS_exit;
}

static pid_t
start(char **command, bool is_traced)
{
    const pid_t child = fork();
    if (child < 0)
        err(1, "starting %s", *command);
    if (child == 0) {
        if (is_traced)
            ptrace(PTRACE_TRACEME, 0, 0L, 0L);
        execvp(*command, command);
        err(NOT_FOUND, "cannot run %s in the guest", *command);
    }
    return child;
}

static int
exit_status(int status)
{
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED + WTERMSIG(status);
}

static int
run_once(char **command)
{
    const pid_t child = start(command, true);
    int status = 0;
    if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
        return NOT_FOUND;
    ptrace(PTRACE_SETOPTIONS, child, 0L,
           (long)(PTRACE_O_TRACEEXIT | PTRACE_O_TRACEEXEC));
    control_begin();
    bool ended = false;
    for (long pending = 0; WIFSTOPPED(status);) {
        ptrace(PTRACE_CONT, child, 0L, pending);
        if (waitpid(child, &status, 0) < 0)
            err(1, "waiting for %s", *command);
        pending = status >> 16 ? 0 : WSTOPSIG(status);
        if (!ended &&
            (!WIFSTOPPED(status) || ends_the_process(child, status))) {
            control_end();
            ended = true;
        }
    }
    return exit_status(status);
}

static bool has_run_once;

// Init kills what is still running when this program exits.
static void *
repeat(void *command)
{
    while (!control_should_stop()) {
        int status = 0;
        if (waitpid(start(command, false), &status, 0) < 0 || status != 0)
            _exit(exit_status(status) ?: 1);
        __atomic_store_n(&has_run_once, true, __ATOMIC_RELAXED);
    }
    return NULL;
}

// Reads the kernel's counts of I/O to the tenant's namespace.
static void
read_kernel_io(char text[STAT_BYTES])
{
    struct stat here;
    char path[64];
    if (stat(".", &here) != 0)
        err(1, "finding the drive");
    snprintf(path, sizeof path, "/sys/dev/block/%u:%u/stat",
             major(here.st_dev), minor(here.st_dev));
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    memset(text, 0, STAT_BYTES);
    if (fd < 0 || read(fd, text, STAT_BYTES) < 0 || close(fd) != 0)
        err(1, "%s", path);
}

// The others begin only when the program has started up and reached the drive.
static int
run_in_background(char **command)
{
    char before[STAT_BYTES];
    char after[STAT_BYTES];
    pthread_t thread;
    control_begin();
    read_kernel_io(before);
    if (pthread_create(&thread, NULL, repeat, command) != 0)
        errx(1, "cannot start a thread");
    do {
        usleep(LOOK_MICROSECONDS);
        read_kernel_io(after);
    } while (memcmp(before, after, STAT_BYTES) == 0 &&
             !control_has_gone_direct() &&
             !__atomic_load_n(&has_run_once, __ATOMIC_RELAXED));
    control_under_way();
    control_await_stop();
    control_end();
    return 0;
}

int
main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: runtimer PROGRAM ARG...");
    if (!control_open())
        err(1, "opening the control port");
    return control_is_background() ? run_in_background(argv + 1)
                                   : run_once(argv + 1);
}
