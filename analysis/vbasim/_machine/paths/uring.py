# SPDX-License-Identifier: BSD-3-Clause
"""What the paths share that submit through an io_uring."""

from collections.abc import Iterator
from typing import ClassVar

from vbasim._config.values import GUEST
from vbasim._machine.counts import Count, Stats, fewer_than
from vbasim._machine.demand import Demand, Requests
from vbasim._machine.paths.engines import EnginePath
from vbasim._machine.paths.kernel import KernelPath
from vbasim_parameters.kinds import FLAG
from vbasim_parameters.parameter import Parameter


class UringPath(EnginePath, KernelPath):
    """The ring may be polled on either side."""

    family = "uring"
    keys: ClassVar[tuple[Parameter, ...]] = (
        Parameter(
            "io_uring.sq_poll",
            FLAG,
            "false",
            "A kernel thread for each job, on a core of its own, polls for submissions",
            hosts=GUEST,
        ),
        Parameter(
            "io_uring.completion_poll",
            FLAG,
            "false",
            "The kernel polls for completions, with no interrupts",
            hosts=GUEST,
        ),
        Parameter(
            "io_uring.fixed_buffers",
            FLAG,
            "false",
            "Buffers are registered once, and not pinned for each request",
            hosts=GUEST,
        ),
    )

    def pollers(self, demand: Demand) -> int:
        return demand.jobs if self.tenant["io_uring.sq_poll"] else 0

    def may_merge(self, requests: Requests) -> bool:
        return requests.are_batched or bool(self.tenant["io_uring.sq_poll"])

    def counts(self, demand: Demand, requests: Requests, stats: Stats) -> Iterator[Count]:
        yield from super().counts(demand, requests, stats)
        if self.tenant["io_uring.completion_poll"]:
            yield fewer_than("ssd.interrupts", requests.count)
