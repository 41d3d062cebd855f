# SPDX-License-Identifier: BSD-3-Clause
"""The points of a spec: settings, axes, a list and parts.

Listing and checking them builds nothing. A command then passes each through `rules.ready`.
"""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from vbasim._base.errors import InputError
from vbasim._config.config import Config
from vbasim._machine import rules
from vbasim._specs.part_tables import Heading, Part
from vbasim._specs.question import Question
from vbasim_parameters.kinds import Value

MOST_POINTS = 100_000


@dataclass(frozen=True)
class Spec:
    """Canonical settings and axes. No key is in both."""

    settings: dict[str, Value]
    axes: dict[str, list[Value]]
    # Each has the whole of its settings and axes, those of the spec included.
    tables: Sequence[tuple[Heading, Spec]] = ()
    # Each of these lies over the settings, and is crossed with the axes.
    listed: Sequence[dict[str, Value]] = ()
    over_seeds: bool = False
    # A point that has one of these settings is left out.
    excluded: Sequence[tuple[str, Value]] = ()
    question: Question = dataclasses.field(default_factory=Question)

    def overlaid(self, other: Spec) -> Spec:
        """Return the spec with the other's settings, axes and list in place of its own."""
        settings, axes = {**self.settings, **other.settings}, {**self.axes, **other.axes}
        fixed = {*other.settings, *(key for point in other.listed for key in point)}
        taken = {*other.settings, *other.axes}
        return Spec(
            {key: value for key, value in settings.items() if key not in other.axes},
            {key: values for key, values in axes.items() if key not in fixed},
            [(heading, table.overlaid(other)) for heading, table in self.tables],
            other.listed or [{k: v for k, v in p.items() if k not in taken} for p in self.listed],
            self.over_seeds or other.over_seeds,
            [*self.excluded, *other.excluded],
            self.question.overlaid(other.question),
        )

    def varied(self) -> list[str]:
        return list(dict.fromkeys([*(key for point in self.listed for key in point), *self.axes]))

    def pools_seeds(self) -> bool:
        """Say whether each row is a mean over seeds."""
        return self.over_seeds and "seed" in self.axes

    def without(self, settings: Sequence[tuple[str, Value]]) -> Spec:
        return self.overlaid(Spec({}, {}, excluded=settings))

    def _combinations(self) -> Iterator[dict[str, Value]]:
        for point in self.listed or [{}]:
            for values in itertools.product(*self.axes.values()):
                yield {**self.settings, **point, **dict(zip(self.axes, values, strict=True))}

    def _is_excluded(self, values: dict[str, Value]) -> bool:
        return any(values.get(key) == value for key, value in self.excluded)

    def is_empty(self) -> bool:
        """Say whether every point is left out."""
        specs = [table for _, table in self.tables] or [self]
        _check_size(specs)
        return all(self._is_excluded(each) for spec in specs for each in spec._combinations())

    def has(self, key: str, value: Value) -> bool:
        """Say whether any point sets a key to a value."""
        points = [{**self.settings, **point} for point in self.listed or [{}]]
        return value in [*(point.get(key) for point in points), *self.axes.get(key, ())] or any(
            table.has(key, value) for _, table in self.tables
        )

    def asking(self, question: Question) -> Spec:
        return self.overlaid(Spec({}, {}, question=question))

    def every_value(self) -> Iterator[tuple[str, Value]]:
        """Yield each key with each value that any point gives it."""
        yield from (pair for point in (self.settings, *self.listed) for pair in point.items())
        yield from ((key, value) for key, values in self.axes.items() for value in values)
        yield from (pair for _, table in self.tables for pair in table.every_value())

    def single(self, advice: str = "sweep it, or set each to one value") -> Config:
        """Return the one point of a spec that varies nothing."""
        if self.tables:
            raise InputError("the spec has parts: sweep it")
        if varied := self.varied():
            raise InputError(f"the spec varies {', '.join(varied)}: {advice}")
        return self.points()[0]

    def points(self) -> list[Config]:
        """Return the checked grid, without the points that only repeat another."""
        _check_size([self])
        wanted = list(self._combinations())
        grid = [Config(values) for values in wanted if not self._is_excluded(values)]
        # A setting may be meant for a point that is left out.
        if len(grid) == len(wanted):
            rules.check_effects(grid)
        distinct: dict[tuple[Value, ...], Config] = {}
        varied = self.varied()
        for config in map(Config.effective, grid):
            distinct.setdefault(tuple(config[key] for key in varied), config)
        for config in distinct.values():
            rules.check_measurement(config)
        return list(distinct.values())

    def parts(self, names: Iterable[str]) -> list[Part]:
        """Return the checked parts that the host can run; with `names`, only those."""
        names, known = list(names), list(dict.fromkeys(head.name for head, _ in self.tables))
        for name in names:
            if name not in known:
                raise InputError(
                    f"{name}: is not one of the spec's parts ({', '.join(known) or 'it has none'})"
                )
        _check_size([table for _, table in self.tables])
        found: dict[str, Part] = {}
        for heading, table in self.tables:
            if "host" in table.varied():
                raise InputError("host: cannot be varied in a spec that has parts")
            host = heading.host(table.settings.get("host"))
            if host and heading.name in (names or known) and not table.is_empty():
                part = found.get(heading.name) or Part(heading.name, heading.x, heading.y, (), ())
                configs = [*part.configs, *table.overlaid(Spec({"host": host}, {})).points()]
                found[part.name] = dataclasses.replace(
                    part,
                    axes=list(dict.fromkeys([*part.axes, *table.varied(), part.x])),
                    configs=list({config.settings(): config for config in configs}.values()),
                )
        if self.tables and not found:
            hosts = sorted(
                {h for head, _ in self.tables if head.name in (names or known) for h in head.hosts}
            )
            raise InputError(f"host: the parts need it set to {' or '.join(hosts)}")
        return [dataclasses.replace(part, axes=_telling_apart(part)) for part in found.values()]


def _telling_apart(part: Part) -> list[str]:
    """Return the part's axes, and further keys where its tables' points would else be pooled."""
    axes = list(part.axes)
    if len({config["host"] for config in part.configs}) > 1:
        axes.append("host")

    def places(keys: Sequence[str]) -> int:
        return len({tuple(config[key] for key in keys) for config in part.configs})

    if places(axes) < len(part.configs):
        for key in dict.fromkeys(key for config in part.configs for key, _ in config.settings()):
            if places([*axes, key]) > places(axes):
                axes.append(key)
    return axes


def _check_size(specs: Sequence[Spec]) -> None:
    count = sum(math.prod(map(len, spec.axes.values())) * (len(spec.listed) or 1) for spec in specs)
    if count > MOST_POINTS:
        raise InputError(f"the sweep has {count} points; the limit is {MOST_POINTS}")
