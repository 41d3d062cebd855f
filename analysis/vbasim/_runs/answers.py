# SPDX-License-Identifier: BSD-3-Clause
"""What a sweep's points show when taken together: its break-evens, and its slopes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from vbasim._base.errors import InputError
from vbasim._config import keys
from vbasim._config.config import Config
from vbasim._config.units import PS_PER_NS
from vbasim._config.values import TRANSLATION_LATENCY
from vbasim._runs import break_even, slopes
from vbasim._runs.break_even import SUBJECT, Contest
from vbasim._runs.probes import Probes, lines
from vbasim._runs.slopes import Curve
from vbasim._specs.question import DEFAULT_METRIC, Question


@dataclass(frozen=True)
class Grid:
    """The points of a whole sweep, or of one of its parts."""

    part: str
    configs: Sequence[Config]
    varied: Sequence[str]


class Answers:
    """Making it checks the question, and runs nothing."""

    def __init__(self, grids: Sequence[Grid], question: Question, *, over_seeds: bool) -> None:
        self._contests = [
            (grid, contest)
            for grid in grids
            for contest in break_even.contests(
                grid.configs, grid.varied, question, over_seeds=over_seeds
            )
        ]
        if question.is_given():
            question.check_metric([config for grid in grids for config in grid.configs])
            if not self._contests:
                raise InputError(
                    f"break_even={question.key()}: the sweep must give that key two or more "
                    "numbers, and have two paths whose other settings agree"
                )
        self._curves = [
            (grid, Curve(line, set(line.values)))
            for grid in grids
            if not grid.part and TRANSLATION_LATENCY in grid.varied
            for line in lines(grid.configs, grid.varied, TRANSLATION_LATENCY, over_seeds=over_seeds)
            if line.applies() and any(each["path"] == SUBJECT for each in line.seeds[0].tenants)
        ]

    def _contests_of(self, curve: Curve) -> list[Contest]:
        return [
            contest
            for _, contest in self._contests
            if (contest.ours.key, contest.ours.settings) == (curve.line.key, curve.line.settings)
        ]

    def search(self, probes: Probes) -> None:
        break_even.search([contest for _, contest in self._contests], probes)
        for _, curve in self._curves:
            curve.values.update(x for contest in self._contests_of(curve) for x in contest.tried)
        slopes.search([curve for _, curve in self._curves], probes)

    def crossovers(self) -> list[dict[str, Any]]:
        """Return the rows of crossovers.csv. Each starts with the settings of both its paths."""
        pairs = self._contests
        settings = [{**each.theirs.settings, **each.ours.settings} for _, each in pairs]
        named = {
            key: None
            for (grid, contest), own in zip(pairs, settings, strict=True)
            for key in grid.varied
            if key in own and key != contest.path_key
        }
        return [
            ({"part": grid.part} if grid.part else {})
            | {key: keys.export(key, own[key]) if key in own else None for key in named}
            | contest.row()
            for (grid, contest), own in zip(pairs, settings, strict=True)
        ]

    def findings(self, probes: Probes) -> Iterator[dict[str, Any]]:
        """Yield the `findings` of sweep.json. Unknown ones are None."""
        for grid, curve in self._curves:
            means, line = curve.means(probes), curve.line
            own = [c for c in grid.configs if all(c[k] == v for k, v in line.settings.items())]
            modelled = [config for config in own if isinstance(config[line.key], str)]
            round_trips = probes.figures(modelled, "translation_ns")
            if not (means or round_trips):
                continue
            yield {
                "label": line.label(without=["path"]),
                **_of_stretches(means),
                "modelled_translation_ns": round(fmean(round_trips), 1) if round_trips else None,
                **_against_sync(self._contests_of(curve), probes),
                "probes": [
                    {"translation_ns": round(ns), "mean_ns": mean}
                    for ns, mean in sorted(means.items())
                    if round(ns * PS_PER_NS) not in line.values
                ],
            }


def _of_stretches(means: Mapping[float, float]) -> dict[str, Any]:
    found = slopes.stretches(means)
    starts_flat = found and found[0].is_flat() and found[0].start == min(means)
    return {
        "slope": round(found[-1].slope, 4) + 0.0 if found else None,
        "flat_up_to_ns": round(found[0].end) if starts_flat else None,
        "stretches": [
            {"from_ns": round(s.start), "to_ns": round(s.end), "slope": round(s.slope, 4) + 0.0}
            for s in found
        ],
    }


def _against_sync(contests: Sequence[Contest], probes: Probes) -> dict[str, Any]:
    for contest in contests:
        if (row := contest.row())["against"] == "sync":
            means = probes.figures(contest.theirs.seeds, DEFAULT_METRIC)
            level = row["break_even"] if contest.metric == DEFAULT_METRIC else None
            return {"sync_mean_ns": means and fmean(means), "crossover_ns": level}
    return {"sync_mean_ns": None, "crossover_ns": None}
