# SPDX-License-Identifier: BSD-3-Clause
"""An access path in one file: path=posix_aio hands each request to the C library's POSIX AIO.

The C library passes the request to a thread of its own, which makes the system call. So this path
is path=sync with two switches between threads. To try it:

    VBASIM_PLUGINS=examples/posix_aio_path.py ./vbasim sweep --vary path=sync,posix_aio
"""

from collections.abc import Iterator

from vbasim.extend import FLAG, GUEST, Demand, KernelPath, Parameter, Program, Stats, compiled

_LIBRARY = "/lib/libposixaio.so"
_SOURCE = r"""
#include <aio.h>
#include <errno.h>
#include <unistd.h>

#include "workloads/support.h"

__attribute__((constructor)) static void
start(void)
{
    // The C library ends an idle thread at once if the idle time is negative.
    const int seconds = setting_number("posix_aio.keep_threads") ? 1 : -1;
    aio_init(&(struct aioinit){
        .aio_threads = 256, .aio_num = 256, .aio_idle_time = seconds});
}

static ssize_t
transfer(int (*submit)(struct aiocb *), int fd, void *buffer, size_t length,
         off_t offset)
{
    struct aiocb request = {.aio_fildes = fd, .aio_buf = buffer,
                            .aio_nbytes = length, .aio_offset = offset,
                            .aio_sigevent.sigev_notify = SIGEV_NONE};
    const struct aiocb *const list[] = {&request};
    if (submit(&request) != 0)
        return -1;
    int error;
    while ((error = aio_error(&request)) == EINPROGRESS)
        aio_suspend(list, 1, NULL);
    if (error)
        errno = error;
    return aio_return(&request);
}

ssize_t
pread(int fd, void *buffer, size_t length, off_t offset)
{
    return transfer(aio_read, fd, buffer, length, offset);
}

ssize_t
pwrite(int fd, const void *buffer, size_t length, off_t offset)
{
    return transfer(aio_write, fd, (void *)buffer, length, offset);
}

extern typeof(pread) pread64 __attribute__((alias("pread")));
extern typeof(pwrite) pwrite64 __attribute__((alias("pwrite")));
"""


class PosixAio(KernelPath):
    """KernelPath proves that each request became a command on one of the kernel's queues."""

    name = "posix_aio"
    fio_engines = ("psync",)
    keys = (
        Parameter(
            "posix_aio.keep_threads",
            FLAG,
            "true",
            "The C library keeps its thread between requests, and does not start one for each",
            hosts=GUEST,
        ),
    )

    def equip(self, program: Program) -> None:
        program.files[_LIBRARY] = compiled("libposixaio.so", _SOURCE, "-shared")
        program.environment.append(f"LD_PRELOAD={_LIBRARY}")
        program.tell(self.tenant, ["posix_aio.keep_threads"])

    def cautions(self, demand: Demand, stats: Stats) -> Iterator[str]:
        yield "posix_aio: only pread and pwrite take this path, one at a time for each descriptor"
