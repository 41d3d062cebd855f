# SPDX-License-Identifier: BSD-3-Clause
"""What a workload says of its own requests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

PERCENTILES = {"p50": 0.5, "p99": 0.99, "p999": 0.999}

SHARES = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9999, 0.99999, 1)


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


def rank(values: NDArray[Any], weights: Sequence[int]) -> dict[float, float]:
    """Return the nearest-rank quantiles of a histogram."""
    ranks = np.quantile(values, SHARES, weights=weights, method="inverted_cdf")
    return dict(zip(SHARES, map(float, ranks), strict=True))


def percentiles(quantiles: Mapping[float, float]) -> dict[str, float]:
    return {name: quantiles[share] for name, share in PERCENTILES.items()}


def shown(quantiles: Mapping[float, float], count: int) -> dict[str, float]:
    """Return the quantiles that so many samples can tell from their greatest, and that."""
    return {
        f"{share:g}": value
        for share, value in quantiles.items()
        if share == 1 or round((1 - share) * count, 6) >= 1
    }
