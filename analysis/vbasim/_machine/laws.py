# SPDX-License-Identifier: BSD-3-Clause
"""What every result must obey, whatever produced its figures."""

from collections.abc import Iterator, Mapping

from vbasim._base.errors import RunError
from vbasim._config.units import NS_PER_SECOND
from vbasim._machine.counts import Stats
from vbasim._machine.demand import Demand
from vbasim._results.timings import Timings

# The workload's clock and its rate's may differ by this much.
_SLACK = 0.01
# The share of workload.iodepth that must be reached. A job also spends time between requests.
_LEAST_DEPTH = 0.9
_ROUNDING_NS = 0.0005
# An open loop has kept up if its jobs end within this share of its time behind their arrivals.
_MOST_BACKLOG = 0.02


def check(depth: int, timings: Timings, breakdown: Mapping[str, float] | None) -> None:
    """Raise RunError if the figures break Little's law, or a stage is negative.

    `depth` is the number of requests that each job was told to keep under way.
    """
    mean = timings.latency_ns["mean"] - (timings.queue_ns or 0)
    under_way = timings.iops * mean / NS_PER_SECOND
    said = f"{timings.iops:,.0f} requests a second of {mean:,.0f} ns are {under_way:,.2f} at once"
    if not 0 < under_way <= timings.most_under_way * (1 + _SLACK):
        raise RunError(
            f"the figures break Little's law: {said}, where the workload has at most "
            f"{timings.most_under_way:,.2f}"
        )
    if depth > 1 and not timings.offered_iops and under_way < _LEAST_DEPTH * depth:
        raise RunError(f"workload.iodepth={depth} was not reached: {said}")
    for stage, ns in (breakdown or {}).items():
        if not ns >= -_ROUNDING_NS:
            raise RunError(
                f"the stage {stage} comes to {ns:,.0f} ns, so the drive's commands were not "
                "the requests that were timed"
            )


def cautions(demand: Demand, timings: Timings, stats: Stats) -> Iterator[str]:
    """Say if an open loop has no steady state, because its queue grows."""
    behind = stats.get("workload.backlog_ns", 0) / demand.jobs / NS_PER_SECOND
    if timings.offered_iops and behind > _MOST_BACKLOG * timings.ios / timings.iops:
        yield (
            f"overloaded: the offered rate of {timings.offered_iops:,.0f} a second was not "
            "reached, so the queue grew, and latency depends on the length of the run"
        )
