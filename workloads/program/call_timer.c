// SPDX-License-Identifier: BSD-3-Clause

// A library that times a program's reads, writes and syncs of the drive, and
// sends each latency to the host at once. It patches the C library as the shim
// does, and passes each call on to the shim if there is one.

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "guest/abi/control.h"
#include "guest/abi/samples.h"
#include "guest/include/vbasim/region.h"
#include "guest/runtime/shared.h"
#include "guest/shim/hooks.h"
#include "guest/shim/kernel.h"
#include "workloads/program/calls.h"
#include "workloads/timing.h"

enum
{
    MOST_DESCRIPTORS = 1 << 16,
    NOT_EXECUTABLE = 126,
    PAGE = 4096,
};

enum target
{
    UNKNOWN,
    ELSEWHERE,
    DRIVE,
    OUTPUT,
};

static struct calls *calls;
static volatile uint64_t *samples;
static uint8_t targets[MOST_DESCRIPTORS];
static __thread uint64_t *own_bytes;

static __attribute__((cold, noinline)) enum target
look_up(int fd)
{
    struct stat file;
    const int saved_errno = errno;
    const bool is_open = fstat(fd, &file) == 0;
    errno = saved_errno;
    if (!is_open)
        return UNKNOWN;
    for (int i = 0; i < 2; ++i) {
        if (file.st_dev == calls->outputs[i].device &&
            file.st_ino == calls->outputs[i].inode)
            return OUTPUT;
    }
    const bool is_stored = S_ISREG(file.st_mode) || S_ISDIR(file.st_mode);
    const dev_t holder = S_ISBLK(file.st_mode) ? file.st_rdev
                         : is_stored           ? file.st_dev
                                               : 0;
    return holder == calls->drive ? DRIVE : ELSEWHERE;
}

static enum target
target_of(int fd)
{
    if ((unsigned)fd >= MOST_DESCRIPTORS)
        return look_up(fd);
    return targets[fd] ?: (targets[fd] = look_up(fd));
}

static void
forget(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd < MOST_DESCRIPTORS; ++fd) {
        if (targets[fd])
            targets[fd] = UNKNOWN;
    }
}

static bool
in_region(void)
{
    return __atomic_load_n(&calls->in_region, __ATOMIC_RELAXED);
}

static void
record(enum vba_sample_kind kind, long moved, uint64_t ns)
{
    if (!own_bytes) {
        const uint64_t turn =
            __atomic_fetch_add(&calls->threads, 1, __ATOMIC_RELAXED);
        own_bytes = calls->sets[turn % CALL_SETS].bytes;
    }
    if (kind != VBA_SAMPLE_COMMAND)
        __atomic_fetch_add(&own_bytes[kind], moved, __ATOMIC_RELAXED);
    _Static_assert(VBA_COMMAND_FLUSH == 0, "it stands in the job's place");
    *samples = vba_sample(kind, 0, ns * PS_PER_NS);
}

typedef long replacement(long, long, long, long, long, long);

static inline long
pass_on(replacement *shims, const struct call *call)
{
    const long *a = call->arguments;
    return shims ? shims(a[0], a[1], a[2], a[3], a[4], a[5])
                 : kernel_call(call);
}

// A call that fails, or that reads at the end of a file, is no request.
static inline long
timed(enum vba_sample_kind kind, int fd, replacement *shims,
      const struct call *call)
{
    const enum target target = target_of(fd);
    const bool is_timed = target == DRIVE && in_region();
    const uint64_t start = is_timed ? now() : 0;
    const long result = pass_on(shims, call);
    if (is_timed) {
        const uint64_t end = now();
        if ((kind == VBA_SAMPLE_COMMAND ? (int)result == 0 : result > 0) &&
            in_region())
            record(kind, result, end - start);
    } else if (target == OUTPUT && calls->awaits_line) {
        vba_region_tell(calls->socket, REGION_READ_OUTPUT);
    }
    return result;
}

// A copy counts as a write if it goes to the drive, and else as a read.
static long
copy(int from, int to, replacement *shims, const struct call *call)
{
    return target_of(to) == DRIVE || target_of(from) != DRIVE
               ? timed(VBA_SAMPLE_WRITE, to, shims, call)
               : timed(VBA_SAMPLE_READ, from, shims, call);
}

// Another thread may be given the number before the call has returned.
static long
closing(unsigned first, unsigned last, replacement *shims,
        const struct call *call)
{
    forget(first, last);
    const long result = pass_on(shims, call);
    forget(first, last);
    return result;
}

#define READS timed, VBA_SAMPLE_READ, (int)a
#define WRITES timed, VBA_SAMPLE_WRITE, (int)a
#define SYNCS timed, VBA_SAMPLE_COMMAND, (int)a
// Each has its name, its system call, whether it is a cancellation point, its
// last argument to the kernel, and what to do. The kernel has the flags of
// preadv2 and pwritev2 one place later than the C library.
#define CALLS(X)                                                              \
    X(read, read, true, f, READS)                                             \
    X(__read_nocancel, read, false, f, READS)                                 \
    X(pread, pread64, true, f, READS)                                         \
    X(readv, readv, true, f, READS)                                           \
    X(preadv, preadv, true, f, READS)                                         \
    X(preadv2, preadv2, true, e, READS)                                       \
    X(write, write, true, f, WRITES)                                          \
    X(__write_nocancel, write, false, f, WRITES)                              \
    X(pwrite, pwrite64, true, f, WRITES)                                      \
    X(writev, writev, true, f, WRITES)                                        \
    X(pwritev, pwritev, true, f, WRITES)                                      \
    X(pwritev2, pwritev2, true, e, WRITES)                                    \
    X(fsync, fsync, true, f, SYNCS)                                           \
    X(fdatasync, fdatasync, true, f, SYNCS)                                   \
    X(sendfile, sendfile, false, f, copy, (int)b, (int)a)                     \
    X(splice, splice, true, f, copy, (int)a, (int)c)                          \
    X(copy_file_range, copy_file_range, true, f, copy, (int)a, (int)c)        \
    X(close, close, true, f, closing, a, a)                                   \
    X(__close_nocancel, close, false, f, closing, a, a)                       \
    X(close_range, close_range, false, f, closing, a, b)                      \
    X(dup2, dup2, false, f, closing, b, b)                                    \
    X(dup3, dup3, false, f, closing, b, b)

#define APPLY(action, ...) action(__VA_ARGS__)
#define DEFINE(name, number, cancellable, last, ...)                          \
    static replacement *shims_##name;                                         \
    static long hooked_##name(long a, long b, long c, long d, long e, long f) \
    {                                                                         \
        (void)f;                                                              \
        const struct call call = {                                            \
            SYS_##number, {a, b, c, d, e, last}, cancellable};                \
        return APPLY(__VA_ARGS__, shims_##name, &call);                       \
    }
CALLS(DEFINE)

static void
leave_set(void)
{
    own_bytes = NULL;
}

// The shim has started by now, but the C library may not have.
__attribute__((constructor)) static void
start(int argc, char **argv, char **environment)
{
    (void)argc;
    static const char prefix[] = CALLS_VARIABLE "=";
    while (*environment &&
           strncmp(*environment, prefix, sizeof prefix - 1) != 0)
        ++environment;
    if (!*environment)
        return;
    calls = map_shared(*environment + sizeof prefix - 1, 0, sizeof *calls);
    uint64_t *registers = map_shared("/dev/" VBA_SAMPLES_DEVICE, 0, PAGE);
#define CHAIN(name, ...) shims_##name = hooks_replacement(#name);
    CALLS(CHAIN)
#define ENTRY(name, ...) {#name, hooked_##name},
    static const struct hook hooks[] = {CALLS(ENTRY){0}};
    if (!calls || !registers || pthread_atfork(NULL, NULL, leave_set) != 0 ||
        !hooks_install((const struct hook *const[]){hooks, NULL})) {
        dprintf(STDERR_FILENO, "vbasim: cannot time the calls of %s: %s\n",
                argv[0], strerrordesc_np(errno));
        _exit(NOT_EXECUTABLE);
    }
    samples =
        registers + calls->tenant +
        (VBA_CONTROL_FRESH_SAMPLES - VBA_CONTROL_SAMPLES) / sizeof *registers;
}
