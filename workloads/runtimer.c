// SPDX-License-Identifier: BSD-3-Clause

// Runs a program, and marks the region from its first instruction to its call
// of exit.

#include <err.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/runtime/control.h"

enum
{
    NOT_FOUND = 127,
    KILLED = 128,
};

// The first thread may end alone, and leave the others at work.
static bool
ends_the_process(pid_t child, int status)
{
    return status >> 16 == PTRACE_EVENT_EXIT &&
           ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.orig_rax),
                  0L) != SYS_exit;
}

int
main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: runtimer PROGRAM ARG...");
    if (!control_open())
        err(1, "opening the control port");
    const pid_t child = fork();
    if (child < 0)
        err(1, "starting %s", argv[1]);
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, 0L, 0L);
        execvp(argv[1], argv + 1);
        err(NOT_FOUND, "cannot run %s in the guest", argv[1]);
    }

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
            err(1, "waiting for %s", argv[1]);
        pending = status >> 16 ? 0 : WSTOPSIG(status);
        if (!ended &&
            (!WIFSTOPPED(status) || ends_the_process(child, status))) {
            control_end();
            ended = true;
        }
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED + WTERMSIG(status);
}
