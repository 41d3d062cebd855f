// SPDX-License-Identifier: BSD-3-Clause

// Runs a user's set-up command and then their program, whose calls are timed.
// Unless the program has marks, its region is from its first instruction to
// its call of exit. In the background, it runs over and over until the other
// tenants have ended.

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/runtime/control.h"
#include "workloads/program/marks.h"
#include "workloads/program/region.h"

enum
{
    NOT_FOUND = 127,
    KILLED = 128,
    LOOK_MICROSECONDS = 100,
    STAT_BYTES = 256,
};

// The standard output and error of what is started next.
static int outputs[2] = {STDERR_FILENO, STDERR_FILENO};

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
        dup2(outputs[0], STDOUT_FILENO);
        dup2(outputs[1], STDERR_FILENO);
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
run_to_end(char **command)
{
    int status = 0;
    return waitpid(start(command, false), &status, 0) < 0
               ? 1
               : exit_status(status);
}

// What it wrote must be on the drive, and not in the page cache, where only
// the kernel's path would find it.
static void
set_up(char **command)
{
    const int status = run_to_end(command);
    if (status != 0)
        errx(status, "workload.setup failed");
    sync();
    const int caches = open("/proc/sys/vm/drop_caches", O_WRONLY | O_CLOEXEC);
    if (write(caches, "1", 1) != 1 || close(caches) != 0)
        err(1, "emptying the page cache");
}

static int
run_once(char **command, bool marks_begin)
{
    const pid_t child = start(command, true);
    int status = 0;
    if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
        return NOT_FOUND;
    ptrace(PTRACE_SETOPTIONS, child, 0L,
           (long)(PTRACE_O_TRACEEXIT | PTRACE_O_TRACEEXEC));
    if (!marks_begin)
        region_begin();
    for (long pending = 0; WIFSTOPPED(status);) {
        ptrace(PTRACE_CONT, child, 0L, pending);
        if (waitpid(child, &status, 0) < 0)
            err(1, "waiting for %s", *command);
        pending = status >> 16 ? 0 : WSTOPSIG(status);
        if (!WIFSTOPPED(status) || ends_the_process(child, status)) {
            marks_read_output();
            region_end();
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
        const int status = run_to_end(command);
        if (status != 0)
            _exit(status);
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
    region_begin();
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
    region_end();
    return 0;
}

int
main(int argc, char **argv)
{
    enum
    {
        MARKS = 1,
        BEGIN_LINE,
        END_LINE,
        SETUP_WORDS,
        WORDS,
    };
    const long setup_words =
        argc > WORDS ? strtol(argv[SETUP_WORDS], NULL, 10) : argc;
    if (setup_words < 0 || WORDS + setup_words >= argc)
        errx(2, "usage: runtimer 0|1 BEGIN_LINE END_LINE COUNT SETUP... "
                "PROGRAM...");
    if (!control_open())
        err(1, "opening the control port");
    const struct marks marks = {*argv[MARKS] == '1', argv[BEGIN_LINE],
                                argv[END_LINE]};
    struct calls *calls = region_prepare();
    int programs_outputs[2];
    marks_start(marks, calls, programs_outputs);
    if (setup_words) {
        // The words move over their count, to make room for the list's end.
        char **setup = argv + SETUP_WORDS;
        memmove(setup, setup + 1, setup_words * sizeof *setup);
        setup[setup_words] = NULL;
        set_up(setup);
    }
    memcpy(outputs, programs_outputs, sizeof outputs);
    char **command = argv + WORDS + setup_words;
    return control_is_background()
               ? run_in_background(command)
               : run_once(command, marks.by_calls || *marks.begin_line);
}
