# SPDX-License-Identifier: BSD-3-Clause
"""What a workload says of its own requests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vbasim._base.errors import RunError
from vbasim._config.config import PS_PER_NS, PS_PER_SECOND, Config
from vbasim._results.record import Record
from vbasim._results.samples import WORD, Samples

PERCENTILES = {"p50": 0.5, "p99": 0.99, "p999": 0.999}

_SHARES = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9999, 0.99999, 1)
_HEADER_WORDS = 2
# The marks lie outside the guest's own timing, by a barrier and a few system calls a job.
_MARK_SLACK_PS = 100 * 10**6
_CLOCK_TOLERANCE = 0.005


@dataclass(frozen=True)
class Timings:
    """Totals over all jobs."""

    ios: int
    bytes: int
    iops: float
    latency_ns: dict[str, float]
    most_under_way: float  # the mean number of requests in progress, were no job ever to pause
    timer_overhead_ns: float | None = None
    notes: tuple[str, ...] = ()
    timeline_iops: list[float] | None = None
    quantiles_ns: dict[str, float] | None = None
    job_latency_ns: list[float] | None = None
    # Whether the drive also had commands, such as flushes, that are part of no request.
    has_other_commands: bool = False


def rank(values: NDArray[Any], weights: Sequence[int]) -> dict[float, float]:
    """Return the nearest-rank quantiles of a histogram."""
    ranks = np.quantile(values, _SHARES, weights=weights, method="inverted_cdf")
    return dict(zip(_SHARES, map(float, ranks), strict=True))


def percentiles(quantiles: Mapping[float, float]) -> dict[str, float]:
    return {name: quantiles[share] for name, share in PERCENTILES.items()}


def shown(quantiles: Mapping[float, float], count: int) -> dict[str, float]:
    """Return the quantiles that so many samples can tell from their greatest, and that."""
    return {
        f"{share:g}": value
        for share, value in quantiles.items()
        if share == 1 or round((1 - share) * count, 6) >= 1
    }


def from_generator(record: Record, config: Config) -> Timings:
    """Summarise the samples of the load generator or the bench host."""
    ios = config.number("workload.ios") * config.number("workload.jobs")
    record.require_success("the load generator")
    size = 0 if config.application() else ios * config.number("workload.bs")
    return from_samples(record, config, ios, size)


def from_samples(record: Record, config: Config, ios: int, size: int) -> Timings:
    """Summarise the samples of so many requests, which moved at least `size` bytes."""
    path = record.directory / "samples"
    words = Samples(path, 0, path.stat().st_size // WORD)
    jobs = config.number("workload.jobs")
    has_timeline = config["workload.interval"] != "none"
    reported = (words.count - _HEADER_WORDS) / (2 if has_timeline else 1)
    if reported != ios:
        raise RunError(f"the workload reported {max(reported, 0):.0f} of {ios} requests")
    elapsed_ps, overhead_ps = map(int, next(words.part(0, _HEADER_WORDS).chunks()))
    samples, ends = words.part(_HEADER_WORDS, ios), words.part(_HEADER_WORDS + ios, ios)

    lead = record.elapsed_ps - elapsed_ps
    tolerance = elapsed_ps * _CLOCK_TOLERANCE
    if not -tolerance <= lead <= tolerance + _MARK_SLACK_PS * (jobs + 2 * config.visitors()):
        raise RunError(
            f"the guest's clock is wrong: it measured {elapsed_ps} ps "
            f"where the simulator ran for {record.elapsed_ps}"
        )

    total_ps = samples.total()
    # What lies between one open and the next is no part of their rate.
    timed_ps = total_ps if config["workload.measure"] == "open" else elapsed_ps
    ranked = zip(_SHARES, samples.quantiles(_SHARES), strict=True)
    quantiles = {share: ps / PS_PER_NS for share, ps in ranked}
    return Timings(
        ios=ios,
        bytes=size,
        iops=ios * PS_PER_SECOND / timed_ps,
        most_under_way=jobs * config.number("workload.iodepth"),
        latency_ns={"mean": total_ps / ios / PS_PER_NS, **percentiles(quantiles)},
        quantiles_ns=shown(quantiles, ios),
        job_latency_ns=_means(samples, jobs) if jobs > 1 else None,
        timer_overhead_ns=overhead_ps / PS_PER_NS,
        timeline_iops=_timeline(ends, elapsed_ps, config) if has_timeline else None,
    )


def _means(samples: Samples, jobs: int) -> list[float]:
    each = samples.count // jobs
    totals = (samples.part(job * each, each).total() for job in range(jobs))
    return [round(total / each / PS_PER_NS, 3) for total in totals]


def _timeline(ends: Samples, elapsed_ps: int, config: Config) -> list[float]:
    """Return the rate at which requests ended in each whole interval."""
    interval = config.number("workload.interval")
    whole = elapsed_ps // interval
    if not whole:
        raise RunError(
            f"workload.interval={config.text('workload.interval')} is longer than the "
            f"measurement, {elapsed_ps // PS_PER_NS} ns; shorten it or raise workload.ios"
        )
    counts = np.zeros(whole, np.int64)
    for chunk in ends.chunks():
        counts += np.bincount(chunk // interval, minlength=whole)[:whole]
    return [round(int(count) * PS_PER_SECOND / interval, 1) for count in counts]
