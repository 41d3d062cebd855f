# SPDX-License-Identifier: BSD-3-Clause
"""Moves each key down and up while the others stay."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from vbasim._config import keys
from vbasim._runs.probes import Probes
from vbasim._runs.sensitivity.factors import Factor, Surroundings

_DIGITS = 6


def rows(
    around: Surroundings, factors: Sequence[Factor], figure: float, probes: Probes
) -> Iterator[dict[str, Any]]:
    """Yield the rows of sensitivity.csv. `figure` is the point's own."""
    moves = [(f.key, end) for f in factors for end in (f.low, f.high) if end != f.value]
    configs = [around.base.replace({key: value}) for key, value in moves]
    found = dict(zip(moves, around.target.figures(configs, probes), strict=True))
    for factor in factors:
        key = factor.key
        low, high = (found.get((key, end), figure) for end in (factor.low, factor.high))
        ends = {factor.low: low, factor.value: figure, factor.high: high}
        known = {_amount(key, x): y for x, y in ends.items() if y is not None}
        yield {
            "key": key,
            "elasticity": _elasticity(known, _amount(key, factor.value)),
            "assumed": factor.is_assumed(),
            **factor.exported(),
            "figure_low": low and round(low, 3),
            "figure_high": high and round(high, 3),
            "source": keys.parameter(key).source,
        }


def _amount(key: str, value: int) -> int:
    """A generation of PCIe is no amount. It stands for a lane's rate, which each doubles."""
    return 1 << value if key == "pcie.generation" else value


def _elasticity(figures: dict[int, float], value: int) -> float | None:
    """With ends that differ from the value by one factor, this is exact for both x and 1/x."""
    low, high = min(figures), max(figures)
    if low == high:
        return None
    slope = (figures[high] - figures[low]) / (high - low)
    return round(slope * value / figures[value], _DIGITS) + 0.0
