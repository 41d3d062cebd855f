# SPDX-License-Identifier: BSD-3-Clause
"""A workload in one file: each operation reads a block, changes a record in it and writes it back.

The load generator supplies the jobs, the warm-up, the offsets, the arrivals and the clock.
To try it:

    VBASIM_PLUGINS=examples/update_workload.py \
        ./vbasim sweep --set update.record_size=100 --vary path=sync,bypassd,moneta
"""

from collections.abc import Iterator

from vbasim.extend import (
    GUEST,
    SIZE,
    Count,
    Generator,
    Parameter,
    Program,
    Requests,
    Stats,
    Timings,
    at_least,
    compiled_generator,
)

_SOURCE = r"""
#include <unistd.h>

#include "workloads/requests.h"

struct requester
{
    int fd;
    size_t length;
    size_t record;
    char *block;
    struct pattern pattern;
};

int
requests_open(const struct workload *workload, const char *path)
{
    (void)workload;
    return open_direct(path, true);
}

struct requester *
requester_start(const struct workload *workload, int fd, uint64_t job)
{
    struct requester *own = allocate(sizeof *own);
    *own = (struct requester){fd, workload->bs,
                              setting_number("update.record_size"),
                              allocate(workload->bs),
                              pattern_start(workload, job)};
    return own;
}

void
requests_run(struct requester *own, struct pace *pace)
{
    while (pace_next(pace)) {
        const struct access access = pattern_next(&own->pattern);
        const off_t at = (off_t)access.offset;
        const uint64_t arrival = pace_await(pace);
        const uint64_t start = now();
        expect_whole(pread(own->fd, own->block, own->length, at), own->length, at);
        memset(own->block, 'u', own->record);
        expect_whole(pwrite(own->fd, own->block, own->length, at), own->length, at);
        pace_record(pace, access, arrival, start, now());
    }
}
"""


class Updates(Generator):
    name = "update"
    key = "update.record_size"
    ignores = (
        *("workload.rw", "workload.read_share", "workload.iodepth"),
        *("workload.buffer_window", "workload.huge_pages"),
    )
    keys = (
        Parameter(
            key,
            SIZE,
            "none",
            "Time updates of a record of this size, in place of reads and writes",
            limits=("1", "2MiB"),
            keyword="none",
            hosts=GUEST,
        ),
    )

    def check(self) -> None:
        super().check()
        if self.tenant.number(self.key) > self.tenant.number("workload.bs"):
            raise self.tenant.refusal(self.key, "is more than workload.bs")

    def program(self) -> Program:
        return self.program_of(compiled_generator("updates", _SOURCE), self.key)

    def writes(self) -> bool:
        return True

    def requests(self, timings: Timings, stats: Stats) -> Requests:
        # The path proves that so many requests took it.
        return Requests(count=2 * timings.ios)

    def counts(self, requests: Requests) -> Iterator[Count]:
        each_way = requests.count // 2 * self.tenant.number("workload.bs")
        yield at_least("ssd.bytes_read", each_way)
        yield at_least("ssd.bytes_written", each_way)
