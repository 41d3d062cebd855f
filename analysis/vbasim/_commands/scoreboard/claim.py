# SPDX-License-Identifier: BSD-3-Clause
"""A published figure, the points that test it, and how near it they must come."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from vbasim._results.result_file import Result
from vbasim._results.score import PREDICTION

Point = Mapping[str, object]
Results = Mapping[Hashable, Result]
Values = Sequence[float]

BENCH: Point = {"host": "bench"}

_HARDWARE_SHARE = 0.10
_RATIO_SHARE = 0.15
_POINTS = 5


@dataclass(frozen=True)
class Aim:
    """What was published. `judge` returns the error in words, and whether the aim is met."""

    published: str
    form: str  # for each simulated value
    judge: Callable[[Values], tuple[str, bool]]

    def shown(self, values: Values) -> str:
        return ", ".join(map(self.form.format, values))


def _within(published: float, form: str, share: float) -> Aim:
    def judge(values: Values) -> tuple[str, bool]:
        error = values[0] / published - 1
        return f"{round(error, 3) + 0.0:+.1%}", abs(error) <= share

    return Aim(form.format(published), form, judge)


def hardware(published: float, form: str = "{:,.0f} ns") -> Aim:
    return _within(published, form, _HARDWARE_SHARE)


def ratio(published: float, form: str = "{:.2f} times") -> Aim:
    """Also for a time that is mostly software's."""
    return _within(published, form, _RATIO_SHARE)


def speedup(published: float) -> Aim:
    """As a ratio, but a gain must not come out as a loss."""
    near = ratio(published)
    return Aim(
        near.published,
        near.form,
        lambda values: (near.judge(values)[0], near.judge(values)[1] and values[0] > 1),
    )


def alike() -> Aim:
    """Two measurements of one time, held to each other as a hardware figure is to a paper's."""
    return Aim(
        f"within {_HARDWARE_SHARE:.0%}",
        "{:,.0f} ns",
        lambda values: hardware(values[0]).judge(values[1:]),
    )


def per_cent(published: float) -> Aim:
    def judge(values: Values) -> tuple[str, bool]:
        return f"{values[0] - published:+.1f} points", abs(values[0] - published) <= _POINTS

    return Aim(f"{published:g}%", "{:.1f}%", judge)


def between(published: str, form: str, low: float = -math.inf, high: float = math.inf) -> Aim:
    return Aim(published, form, lambda values: ("", all(low < v < high for v in values)))


def rising(form: str = "{:,.0f} ns") -> Aim:
    return Aim("rising", form, lambda values: ("", all(a < b for a, b in pairwise(values))))


@dataclass(frozen=True)
class Claim:
    """A row of the scoreboard."""

    name: str
    says: str
    source: str
    aim: Aim
    points: Mapping[Hashable, Point]
    value: Callable[[Results], float | Values]
    kind: str = field(default=PREDICTION, kw_only=True)
    # The named spec that the points start from.
    spec: str | None = field(default=None, kw_only=True)
    # Shown if it misses.
    cause: str = field(default="", kw_only=True)

    def hosts(self) -> list[str]:
        return sorted({str(point.get("host", "qemu")) for point in self.points.values()})


def latency(result: Result) -> float:
    """Return the mean, less the reading of the clock that it includes."""
    return result.latency_ns["mean"] - (result.timer_overhead_ns or 0)


def gain(faster: Result, slower: Result) -> float:
    """Return by how many per cent one latency is below another."""
    return 100 * (1 - latency(faster) / latency(slower))


def latencies(results: Results) -> list[float]:
    return [latency(result) for result in results.values()]


def only(results: Results) -> Result:
    (result,) = results.values()
    return result


def stages(result: Result, *names: str) -> float:
    assert result.breakdown_ns is not None
    return sum(result.breakdown_ns[name] for name in names)


def vary(key: str, values: Sequence[Hashable], *common: Point) -> dict[Hashable, Point]:
    """Return a point for each value of a key, under that value."""
    shared = {name: value for point in common for name, value in point.items()}
    return {value: {**shared, key: value} for value in values}
