# SPDX-License-Identifier: BSD-3-Clause
"""What a workload says of its own requests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vbasim._config.units import PS_PER_NS
from vbasim._results.samples import Latencies

PERCENTILES = {"p50": 0.5, "p99": 0.99, "p999": 0.999}

SHARES = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9999, 0.99999, 1)

DIRECTIONS = ("reads", "writes")
# In the order of guest/abi/samples.h. Only the last are requests too, among the writes.
COMMANDS = ("flushes", "trims", "fua_writes")


@dataclass(frozen=True)
class Direction:
    """One of the DIRECTIONS or of the COMMANDS, alone."""

    ios: int
    bytes: int
    latency_ns: dict[str, float]


@dataclass(frozen=True)
class Timings:
    """Totals over all jobs."""

    ios: int
    bytes: int
    iops: float
    latency_ns: dict[str, float]
    most_under_way: float  # the mean number of requests in progress, were no job ever to pause
    timer_overhead_ns: float | None = None
    timeline_iops: list[float] | None = None
    quantiles_ns: dict[str, float] | None = None
    job_latency_ns: list[float] | None = None
    # Whether the drive also had commands, such as flushes, that are part of no request.
    has_other_commands: bool = False
    # Of the DIRECTIONS, those that it had. It is empty if its operations are neither.
    directions: Mapping[str, Direction] = field(default_factory=dict)
    # Every request's, so that several tenants' can be pooled.
    latencies: Latencies | None = None
    # An open loop has these: its rate, and the part of the mean from an arrival to its issue.
    offered_iops: float | None = None
    queue_ns: float | None = None
    # Of the COMMANDS, those that it had.
    commands: Mapping[str, Direction] = field(default_factory=dict)
    # Its parts, if results have them apart.
    groups: Sequence[Group] = ()
    # A program has these: the length of its region, and the numbers in its output.
    elapsed_ns: float | None = None
    metrics: Mapping[str, float] = field(default_factory=dict)
    # What a reader of these figures must know.
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Group:
    """Some of a tenant's jobs."""

    name: str
    is_background: bool
    timings: Timings


def rank(latencies: Latencies) -> dict[float, float]:
    """Return the nanoseconds at each of the SHARES."""
    ranked = zip(SHARES, latencies.quantiles(SHARES), strict=True)
    return {share: ps / PS_PER_NS for share, ps in ranked}


def summary(mean_ns: float, quantiles: Mapping[float, float]) -> dict[str, float]:
    """Return a result's `latency_ns`."""
    return {"mean": mean_ns, **{name: quantiles[share] for name, share in PERCENTILES.items()}}


def shown(quantiles: Mapping[float, float], count: int) -> dict[str, float]:
    """Return the quantiles that so many samples can tell from their greatest, and that."""
    return {
        f"{share:g}": value
        for share, value in quantiles.items()
        if share == 1 or round((1 - share) * count, 6) >= 1
    }
