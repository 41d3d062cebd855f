# SPDX-License-Identifier: BSD-3-Clause
"""What the paths share that submit through an io_uring."""

from collections.abc import Iterator
from typing import ClassVar

from vbasim._config.values import GUEST
from vbasim._machine.counts import Count, Stats, fewer_than
from vbasim._machine.demand import Demand, Requests
from vbasim._machine.paths.base import NO_CORE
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

    def polls(self) -> bool:
        return bool(self.tenant["io_uring.completion_poll"] or self.tenant["io_uring.sq_poll"])

    def check_cores(self, demand: Demand, cores: int) -> None:
        if self.tenant["io_uring.sq_poll"] and 2 * demand.jobs > cores:
            reason = f"{demand.jobs} jobs and their kernel threads need a core each"
            raise self.tenant.refusal(
                "io_uring.sq_poll", f"{reason}, but cpu.cores={cores}; {NO_CORE}"
            )
        super().check_cores(demand, cores)

    def may_merge(self, requests: Requests) -> bool:
        return requests.are_batched or bool(self.tenant["io_uring.sq_poll"])

    def counts(self, demand: Demand, requests: Requests, stats: Stats) -> Iterator[Count]:
        yield from super().counts(demand, requests, stats)
        if self.tenant["io_uring.completion_poll"]:
            yield fewer_than("ssd.interrupts", requests.count)

    def has_a_queue_each(self, demand: Demand) -> bool:
        # All cores share the one queue that is polled.
        shared = self.tenant["io_uring.completion_poll"] and demand.jobs > 1
        return super().has_a_queue_each(demand) and not shared
