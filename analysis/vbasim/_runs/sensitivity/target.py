# SPDX-License-Identifier: BSD-3-Clause
"""The figure that a study explains: a metric of one point, or a break-even."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from vbasim._base.errors import InputError
from vbasim._config import keys
from vbasim._config.config import Config
from vbasim._config.units import PS_PER_NS
from vbasim._runs import break_even
from vbasim._runs.break_even import Contest
from vbasim._runs.probes import Line, Probes
from vbasim._specs import nearby
from vbasim_parameters.kinds import TIME

_FIRST_DELAY_PS = 1000 * PS_PER_NS
# A search starts from two values, this far below and above its guess.
_START = 1.25


@dataclass
class Metric:
    name: str

    def runs(self, config: Config) -> list[Config]:
        """Return the points that decide the figure, or some like them."""
        return [config]

    def figures(self, configs: Sequence[Config], probes: Probes) -> list[float | None]:
        """A point that fails, or that lacks the metric, has none."""
        effective = [config.effective() for config in configs]
        probes.run(effective)
        found = (probes.figures([each], self.name) for each in effective)
        return [each[0] if each else None for each in found]


@dataclass
class BreakEven(Metric):
    """Its figures are in a result's units. The first that it finds is its guess for the others."""

    key: str
    against: str
    guess: float

    @classmethod
    def of(cls, config: Config, metric: str, key: str, against: str) -> BreakEven:
        if config.names_tenants() or config["path"] == against:
            raise InputError(f"against={against}: needs a run of one tenant, on another path")
        value = config.settled(key)
        is_time = keys.parameter(key).kind is TIME
        guess = _FIRST_DELAY_PS * is_time if isinstance(value, str) or not value else value
        if not (guess and config.applies(key)):
            raise InputError(f"break_even={key}: must apply to the path, and be set to a number")
        return cls(metric, key, against, guess)

    def runs(self, config: Config) -> list[Config]:
        own = config.replace({self.key: nearby.rounded(self.key, self.guess)})
        given = config if isinstance(config[self.key], int) else own
        return [given.effective(), given.replace({"path": self.against}).effective()]

    def _contest(self, config: Config) -> Contest:
        both = self.runs(config)
        starts = (nearby.nearest(both, self.key, self.guess * _START**n) for n in (-1, 1))
        values = sorted({value for value in starts if value is not None})
        if len(values) == 1:
            further = nearby.nearest(both, self.key, 2 * values[0], (values[0], float("inf")))
            values += filter(None, [further])
        ours, theirs = (Line(self.key, {}, [each], values) for each in both)
        return Contest(ours, theirs, self.name)

    def figures(self, configs: Sequence[Config], probes: Probes) -> list[float | None]:
        contests = list(map(self._contest, configs))
        break_even.search(contests, probes)
        found = [contest.value()[0] for contest in contests]
        if len(found) == 1 and found[0]:
            self.guess = found[0]
        return [None if each is None else each / keys.export_unit(self.key) for each in found]
