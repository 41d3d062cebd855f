# SPDX-License-Identifier: BSD-3-Clause
"""A published figure, and the points that test it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from vbasim._commands.scoreboard.aims import Aim, Values
from vbasim._results.result_file import Result
from vbasim._results.score import PREDICTION

Point = Mapping[str, object]
Results = Mapping[Hashable, Result]

BENCH: Point = {"host": "bench"}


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


def among(jobs: int, ios: int, warmup_ios: int) -> Point:
    """Return the settings that divide a number of operations among jobs."""
    return {
        "workload.jobs": jobs,
        "workload.ios": ios // jobs,
        "workload.warmup_ios": warmup_ios // jobs,
    }


def vary(key: str, values: Sequence[Hashable], *common: Point) -> dict[Hashable, Point]:
    """Return a point for each value of a key, under that value."""
    shared = {name: value for point in common for name, value in point.items()}
    return {value: {**shared, key: value} for value in values}
