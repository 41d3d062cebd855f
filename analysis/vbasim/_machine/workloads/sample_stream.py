# SPDX-License-Identifier: BSD-3-Clause
"""Reads the stream of samples that our own programs send (guest/abi/samples.h)."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from vbasim._base.errors import RunError
from vbasim._config.units import PS_PER_NS, PS_PER_SECOND
from vbasim._config.values import Values
from vbasim._machine.counts import Stats
from vbasim._machine.demand import Demand
from vbasim._results.record import Region
from vbasim._results.samples import Kind, Latencies, SampleFile
from vbasim._results.timings import COMMANDS, DIRECTIONS, Direction, Timings, rank, shown, summary
from vbasim_parameters.kinds import TIME

# The marks lie outside the guest's own timing, by a barrier and a few system calls a job.
_MARK_SLACK_PS = 100 * 10**6
# Where threads share a core, one that spins can keep it for a tick of the kernel's timer.
_TICK_PS = 10**10
_CLOCK_TOLERANCE = 0.005
# A sample takes 8 bytes, and 24 more for a timeline.
_BYTES, _BYTES_IN_A_TIMELINE = 8, 32
# A background tenant's samples may take this part of the guest's memory.
_BACKGROUND_PARTS = 8


def sample_bytes(*, has_timeline: bool) -> int:
    """Return the guest's memory that each request's sample takes."""
    return _BYTES_IN_A_TIMELINE if has_timeline else _BYTES


def background_room(tenant: Values, jobs: int = 1, *, has_timeline: bool = False) -> int:
    """Return the most requests that each job of a background tenant can record."""
    room = tenant.number("guest.memory") // _BACKGROUND_PARTS
    return room // jobs // sample_bytes(has_timeline=has_timeline)


def counted_bytes(stats: Stats) -> Callable[[Kind, int], int]:
    """Return a `bytes_of` for a program that adds up its own."""
    return lambda kind, _: stats[f"workload.bytes_{'written' if kind else 'read'}"]


def summarise(
    region: Region,
    demand: Demand,
    ios: int | None,
    bytes_of: Callable[[Kind, int], int],
    *,
    interval_ps: int | None = None,
    counts_pauses: bool = True,
    has_directions: bool = True,
    has_commands: bool = False,
) -> Timings:
    """Summarise the latencies of `ios` requests, or with None of as many as there were.

    `bytes_of` gives the fewest bytes that so many reads, or so many writes, have moved.
    With `interval_ps`, the stream also says when each request ended, and that gives a timeline.
    Without `counts_pauses`, the time between one request and the next is no part of the rate.
    With `has_commands`, the stream may have flushes, trims and writes with FUA.
    """
    file = SampleFile(region.file("samples"))
    counts, totals = _tally(file, demand.jobs)
    reported = int(counts.sum())
    if not reported or ios not in (None, reported):
        raise RunError(f"the workload reported {reported} of {ios or 'its'} requests")
    elapsed_ps, overhead_ps = file.header()
    _check_clock(elapsed_ps, region, demand)

    latencies = Latencies(partial(file.values, Kind.READ, Kind.WRITE))
    quantiles, directions = rank(latencies), {}
    for name, kind in zip(DIRECTIONS, (Kind.READ, Kind.WRITE), strict=True):
        if count := int(counts[kind].sum()):
            own = quantiles if count == reported else rank(Latencies(partial(file.values, kind)))
            mean = float(totals[kind].sum()) / count / PS_PER_NS
            directions[name] = Direction(count, bytes_of(kind, count), summary(mean, own))
    total_ps = float(totals.sum())
    job_means = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1) / PS_PER_NS
    return Timings(
        ios=reported,
        bytes=sum(each.bytes for each in directions.values()),
        iops=reported * PS_PER_SECOND / (elapsed_ps if counts_pauses else total_ps),
        most_under_way=demand.jobs * demand.depth,
        latency_ns=summary(total_ps / reported / PS_PER_NS, quantiles),
        quantiles_ns=shown(quantiles, reported),
        job_latency_ns=[round(float(ns), 3) for ns in job_means] if demand.jobs > 1 else None,
        timer_overhead_ns=overhead_ps / PS_PER_NS,
        timeline_iops=_timeline(region, elapsed_ps, interval_ps) if interval_ps else None,
        directions=directions if has_directions else {},
        commands=dict(_commands(file)) if has_commands else {},
        latencies=latencies,
    )


def _commands(file: SampleFile) -> Iterator[tuple[str, Direction]]:
    for number, name in enumerate(COMMANDS):
        latencies = Latencies(partial(file.of_command, number))
        sums = [(chunk.size, float(chunk.sum(dtype=float))) for chunk in latencies.chunks()]
        if count := sum(size for size, _ in sums):
            mean = sum(ps for _, ps in sums) / count / PS_PER_NS
            yield name, Direction(count, 0, summary(mean, rank(latencies)))


def _tally(file: SampleFile, jobs: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the number of requests and their picoseconds, by direction and then by job."""
    size = len(DIRECTIONS) * jobs
    counts, totals = np.zeros(size, np.int64), np.zeros(size)
    for kinds, numbers, values in file.words() if file.header() else ():
        cells = kinds * jobs + numbers
        counts += np.bincount(cells, minlength=size)[:size]
        totals += np.bincount(cells, values, minlength=size)[:size]
    return counts.reshape(-1, jobs), totals.reshape(-1, jobs)


def _check_clock(guest_ps: int, region: Region, demand: Demand) -> None:
    tolerance = guest_ps * _CLOCK_TOLERANCE
    slack = _MARK_SLACK_PS * (demand.jobs + 2 * demand.visitors) + _TICK_PS * region.crowd
    # A program's threads may keep the one that marks its region from a core.
    slack += 2 * _TICK_PS * demand.hides_threads
    if not -tolerance <= region.elapsed_ps - guest_ps <= tolerance + slack:
        raise RunError(
            f"the guest's clock is wrong: it measured {guest_ps} ps "
            f"where the simulator ran for {region.elapsed_ps}"
        )


def _timeline(region: Region, elapsed_ps: int, interval_ps: int) -> list[float]:
    """Return the rate at which requests ended in each whole interval."""
    whole = elapsed_ps // interval_ps
    if not whole:
        raise RunError(
            f"workload.interval={TIME.show(interval_ps)} is longer than the "
            f"measurement, {elapsed_ps // PS_PER_NS} ns; shorten it or raise workload.ios"
        )
    counts = np.zeros(whole, np.int64)
    for ends in SampleFile(region.file("requests")).values(Kind.END):
        counts += np.bincount(ends * PS_PER_NS // interval_ps, minlength=whole)[:whole]
    return [round(int(count) * PS_PER_SECOND / interval_ps, 1) for count in counts]
