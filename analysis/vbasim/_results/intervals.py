# SPDX-License-Identifier: BSD-3-Clause
"""Confidence intervals over seeds."""

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

SUFFIX = "_ci95"

_NO_FIGURES = ("seed", "status", "log")


def half_width(samples: Sequence[float]) -> float | None:
    """Return half of the 95% interval of the samples' mean, by Student's t. One has none."""
    count = len(samples)
    if count < 2:
        return None
    from scipy.special import stdtrit  # noqa: PLC0415 - slow to import, and seldom needed

    return float(stdtrit(count - 1, 0.975) * stdev(samples) / count**0.5)


def pooled(rows: Sequence[Mapping[str, Any]], keys: Sequence[str]) -> dict[str, Any]:
    """Join rows that differ only in their seed. The figures are of those that finished."""
    finished = [row for row in rows if row["status"] == "ok"]
    worst = next((row for row in rows if row["status"] != "ok"), rows[0])
    joined = {
        **{key: worst[key] for key in keys},
        "status": worst["status"],
        "seeds": len(finished),
    }
    for column in (name for name in worst if name not in (*keys, *_NO_FIGURES)):
        samples = [row[column] for row in finished if row[column] is not None]
        if column.rpartition(".")[2] == "ios":
            joined[column] = sum(samples)
            continue
        interval = half_width(samples)
        joined[column] = round(fmean(samples), 3) if samples else None
        joined[column + SUFFIX] = None if interval is None else round(interval, 3)
    return joined | ({"log": worst["log"]} if "log" in worst else {})
