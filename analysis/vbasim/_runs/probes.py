# SPDX-License-Identifier: BSD-3-Clause
"""The further points that a search runs, and the lines of a sweep along which it looks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from vbasim._config.config import Config
from vbasim._results import metrics
from vbasim._results.point_folder import Point
from vbasim._specs import nearby
from vbasim_parameters.kinds import Value

Run = Callable[[list[Config]], list[Point]]


class Probes:
    """Runs each point once, however many searches want it."""

    def __init__(self, points: Iterable[Point], run: Run) -> None:
        self._known = {point.config.digest(): point for point in points}
        self._run = run
        self.further: list[Point] = []

    def run(self, configs: Iterable[Config]) -> None:
        wanted = {c.digest(): c for c in configs if c.digest() not in self._known}
        points = self._run(list(wanted.values())) if wanted else []
        self._known |= dict(zip(wanted, points, strict=True))
        self.further += points

    def figures(self, configs: Iterable[Config], metric: str) -> list[float] | None:
        """Return a metric of points that have been run, unless one of them lacks it."""
        results = [self._known[config.digest()].result for config in configs]
        known = [metrics.figure(result, metric) for result in results if result]
        figures = [each for each in known if each is not None]
        return figures if len(figures) == len(results) else None


@dataclass(frozen=True)
class Line:
    """Points that differ only in one key, and in their seed."""

    key: str
    settings: Mapping[str, Value]  # those of the other varied keys that apply to it
    seeds: Sequence[Config]  # a point for each seed, at any value of the key
    values: Sequence[int]  # the numbers that the sweep gives the key

    def at(self, value: int) -> list[Config]:
        return [nearby.with_value(config, self.key, value) for config in self.seeds]

    def applies(self) -> bool:
        return self.seeds[0].applies(self.key)

    def label(self, without: Sequence[str] = ()) -> str:
        named = (key for key in self.settings if key not in without and self.settings[key] != "")
        return " ".join(f"{key}={self.seeds[0].text(key)}" for key in named)


def _one_for_each_seed(configs: Sequence[Config], key: str) -> list[Config]:
    """Avoid a point at which the key is 0: a tenant with no jobs has lost its other settings."""
    found = {config["seed"]: config for config in configs}
    return list((found | {c["seed"]: c for c in configs if c[key]}).values())


def lines(
    configs: Sequence[Config], varied: Sequence[str], key: str, *, over_seeds: bool
) -> list[Line]:
    others = [each for each in varied if each != key and not (over_seeds and each == "seed")]
    groups: dict[tuple[tuple[str, Value], ...], list[Config]] = {}
    for config in configs:
        place = tuple((each, config[each]) for each in others if config.applies(each))
        groups.setdefault(place, []).append(config)
    return [
        Line(
            key,
            dict(place),
            _one_for_each_seed(members, key),
            sorted({v for c in members if c.applies(key) and not isinstance(v := c[key], str)}),
        )
        for place, members in groups.items()
    ]
