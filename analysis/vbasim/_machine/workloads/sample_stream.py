# SPDX-License-Identifier: BSD-3-Clause
"""Reads the stream of samples that our own programs send (guest/abi/control.h)."""

from __future__ import annotations

import numpy as np

from vbasim._base.errors import RunError
from vbasim._config.units import PS_PER_NS, PS_PER_SECOND
from vbasim._machine.demand import Demand
from vbasim._results.record import Region
from vbasim._results.samples import WORD, Samples
from vbasim._results.timings import SHARES, Timings, percentiles, shown
from vbasim_parameters.kinds import TIME

_HEADER_WORDS = 2
# The marks lie outside the guest's own timing, by a barrier and a few system calls a job.
_MARK_SLACK_PS = 100 * 10**6
_CLOCK_TOLERANCE = 0.005


def summarise(
    region: Region,
    demand: Demand,
    ios: int,
    least_bytes: int,
    *,
    interval_ps: int | None = None,
    counts_pauses: bool = True,
) -> Timings:
    """Summarise the latencies of `ios` requests, which moved at least `least_bytes`.

    With `interval_ps`, the stream also says when each request ended, and that gives a timeline.
    Without `counts_pauses`, the time between one request and the next is no part of the rate.
    """
    path = region.file("samples")
    words = Samples(path, 0, path.stat().st_size // WORD)
    reported = (words.count - _HEADER_WORDS) / (2 if interval_ps else 1)
    if reported != ios:
        raise RunError(f"the workload reported {max(reported, 0):.0f} of {ios} requests")
    elapsed_ps, overhead_ps = map(int, next(words.part(0, _HEADER_WORDS).chunks()))
    _check_clock(elapsed_ps, region.elapsed_ps, demand)

    samples, ends = words.part(_HEADER_WORDS, ios), words.part(_HEADER_WORDS + ios, ios)
    total_ps = samples.total()
    ranked = zip(SHARES, samples.quantiles(SHARES), strict=True)
    quantiles = {share: ps / PS_PER_NS for share, ps in ranked}
    return Timings(
        ios=ios,
        bytes=least_bytes,
        iops=ios * PS_PER_SECOND / (elapsed_ps if counts_pauses else total_ps),
        most_under_way=demand.jobs * demand.depth,
        latency_ns={"mean": total_ps / ios / PS_PER_NS, **percentiles(quantiles)},
        quantiles_ns=shown(quantiles, ios),
        job_latency_ns=_means(samples, demand.jobs) if demand.jobs > 1 else None,
        timer_overhead_ns=overhead_ps / PS_PER_NS,
        timeline_iops=_timeline(ends, elapsed_ps, interval_ps) if interval_ps else None,
    )


def _check_clock(guest_ps: int, simulator_ps: int, demand: Demand) -> None:
    tolerance = guest_ps * _CLOCK_TOLERANCE
    slack = _MARK_SLACK_PS * (demand.jobs + 2 * demand.visitors)
    if not -tolerance <= simulator_ps - guest_ps <= tolerance + slack:
        raise RunError(
            f"the guest's clock is wrong: it measured {guest_ps} ps "
            f"where the simulator ran for {simulator_ps}"
        )


def _means(samples: Samples, jobs: int) -> list[float]:
    each = samples.count // jobs
    totals = (samples.part(job * each, each).total() for job in range(jobs))
    return [round(total / each / PS_PER_NS, 3) for total in totals]


def _timeline(ends: Samples, elapsed_ps: int, interval_ps: int) -> list[float]:
    """Return the rate at which requests ended in each whole interval."""
    whole = elapsed_ps // interval_ps
    if not whole:
        raise RunError(
            f"workload.interval={TIME.show(interval_ps)} is longer than the "
            f"measurement, {elapsed_ps // PS_PER_NS} ns; shorten it or raise workload.ios"
        )
    counts = np.zeros(whole, np.int64)
    for chunk in ends.chunks():
        counts += np.bincount(chunk // interval_ps, minlength=whole)[:whole]
    return [round(int(count) * PS_PER_SECOND / interval_ps, 1) for count in counts]
