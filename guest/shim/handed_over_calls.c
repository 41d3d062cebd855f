// SPDX-License-Identifier: BSD-3-Clause

// Calls that use a descriptor's position, or share it with another descriptor
// or process. The kernel serves them, and from then on the whole descriptor.

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#include "guest/shim/files.h"
#include "guest/shim/real.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own.
#define FORWARD(type, name, parameters, arguments, first)                     \
    EXPORT type name parameters                                               \
    {                                                                         \
        first;                                                                \
        return REAL(name) arguments;                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

static void
hand_over_both(int one, int other)
{
    file_hand_over(one);
    file_hand_over(other);
}

static void
replace(int from, int to)
{
    file_hand_over(from);
    if (to >= 0 && to != from)
        file_forget(to, to);
}

// clang-format off
FORWARD(int, dup, (int fd), (fd), file_hand_over(fd))
FORWARD(int, dup2, (int from, int to), (from, to), replace(from, to))
FORWARD(int, dup3, (int from, int to, int flags), (from, to, flags),
        replace(from, to))
FORWARD(int, close_range, (unsigned first, unsigned last, int flags),
        (first, last, flags), file_forget(first, last))
FORWARD(FILE *, fdopen, (int fd, const char *mode), (fd, mode),
        file_forget(fd, fd))
FORWARD(int, lockf, (int fd, int command, off_t length), (fd, command, length),
        file_hand_over(fd))

FORWARD(ssize_t, readv, (int fd, const struct iovec *parts, int count),
        (fd, parts, count), file_hand_over(fd))
FORWARD(ssize_t, writev, (int fd, const struct iovec *parts, int count),
        (fd, parts, count), file_hand_over(fd))
FORWARD(ssize_t, preadv2,
        (int fd, const struct iovec *parts, int count, off_t at, int flags),
        (fd, parts, count, at, flags), file_hand_over(fd))
FORWARD(ssize_t, pwritev2,
        (int fd, const struct iovec *parts, int count, off_t at, int flags),
        (fd, parts, count, at, flags), file_hand_over(fd))
FORWARD(ssize_t, sendfile, (int to, int from, off_t *at, size_t length),
        (to, from, at, length), hand_over_both(from, to))
FORWARD(ssize_t, splice,
        (int from, off_t *in, int to, off_t *out, size_t size, unsigned flags),
        (from, in, to, out, size, flags), hand_over_both(from, to))
FORWARD(ssize_t, copy_file_range,
        (int from, off_t *in, int to, off_t *out, size_t size, unsigned flags),
        (from, in, to, out, size, flags), hand_over_both(from, to))

FORWARD(int, execv, (const char *path, char *const argv[]), (path, argv),
        file_hand_over_all())
FORWARD(int, execvp, (const char *path, char *const argv[]), (path, argv),
        file_hand_over_all())
FORWARD(int, execve, (const char *path, char *const argv[], char *const env[]),
        (path, argv, env), file_hand_over_all())
FORWARD(int, system, (const char *command), (command), file_hand_over_all())
FORWARD(FILE *, popen, (const char *command, const char *mode),
        (command, mode), file_hand_over_all())

#define SPAWN(name)                                                            \
    FORWARD(int, name,                                                         \
            (pid_t *pid, const char *path,                                     \
             const posix_spawn_file_actions_t *actions,                        \
             const posix_spawnattr_t *attributes,                              \
             char *const argv[], char *const env[]),                           \
            (pid, path, actions, attributes, argv, env), file_hand_over_all())
SPAWN(posix_spawn)
SPAWN(posix_spawnp)
// clang-format on

EXPORT void
closefrom(int first)
{
    file_forget(first < 0 ? 0 : first, UINT_MAX);
    REAL(closefrom)(first);
}

EXPORT int
fcntl(int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC || command == F_SETFL)
        file_hand_over(fd);
    return REAL(fcntl)(fd, command, argument);
}

ALIAS(fcntl64, fcntl);
ALIAS(lockf64, lockf);
ALIAS(preadv64v2, preadv2);
ALIAS(pwritev64v2, pwritev2);
ALIAS(sendfile64, sendfile);
