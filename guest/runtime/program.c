// SPDX-License-Identifier: BSD-3-Clause

#include "guest/runtime/program.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "guest/runtime/require.h"

enum
{
    NOT_EXECUTABLE = 126,
    NOT_FOUND = 127,
    KILLED = 128,
};

static void
become_program(const struct job *job, int out, int err)
{
    setsid();
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    environ = job->environment;
    execvp(job->arguments[0], job->arguments);
    const int error = errno;
    fprintf(stderr, "vbasim: cannot run %s in the guest: %s\n",
            job->arguments[0], strerror(error));
    _exit(error == ENOENT ? NOT_FOUND : NOT_EXECUTABLE);
}

// Returns false at the end of the pipe.
static bool
relay(int pipe, enum vba_stream stream)
{
    static char chunk[1 << 16];
    const ssize_t length = read(pipe, chunk, sizeof chunk);
    if (length > 0)
        control_send(stream, chunk, length);
    return length > 0;
}

// Pipes are in the order of their streams.
static void
relay_until_exit(const int pipes[2], pid_t child)
{
    const int exited = (int)syscall(SYS_pidfd_open, child, 0);
    require(exited >= 0, "watching the program");
    struct pollfd watched[] = {
        {pipes[0], POLLIN, 0}, {pipes[1], POLLIN, 0}, {exited, POLLIN, 0}};
    while (!watched[2].revents) {
        require(poll(watched, 3, -1) > 0, "waiting for the program");
        for (int i = VBA_STREAM_STDOUT; i <= VBA_STREAM_STDERR; ++i) {
            if (watched[i].revents && !relay(pipes[i], i))
                watched[i].fd = -1;
        }
    }
}

int
program_run(const struct job *job)
{
    int out[2];
    int err[2];
    require(pipe2(out, O_CLOEXEC) == 0 && pipe2(err, O_CLOEXEC) == 0,
            "making pipes");
    if (!job->self_marks) {
        control_mark(VBA_MARK_TIMED, 0);
        control_begin();
    }
    const pid_t child = fork();
    require(child >= 0, "starting the program");
    if (child == 0)
        become_program(job, out[1], err[1]);
    close(out[1]);
    close(err[1]);

    const int pipes[2] = {out[0], err[0]};
    relay_until_exit(pipes, child);
    int status = 0;
    waitpid(child, &status, 0);
    kill(-1, SIGKILL);
    while (wait(NULL) > 0) {
    }
    if (!job->self_marks)
        control_end();
    for (int i = VBA_STREAM_STDOUT; i <= VBA_STREAM_STDERR; ++i) {
        while (relay(pipes[i], i)) {
        }
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED + WTERMSIG(status);
}
