# SPDX-License-Identifier: BSD-3-Clause
"""Shares out the keys of a sweep between the lines of a panel and the panels of a plot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from vbasim._config import keys
from vbasim._report import labels
from vbasim._report.plots.place import Place

MOST_PANELS = 24
_MOST_LINES = 8


@dataclass(frozen=True)
class Multiples:
    """A place to which a panel's key does not apply, such as a baseline, is in each such panel."""

    path_key: str
    line_keys: Sequence[str]
    panel_keys: Sequence[str]
    panels: Sequence[Place]

    @classmethod
    def of(cls, places: Sequence[Place], varied: Sequence[str]) -> Multiples:
        """Paths share a panel, with the settings that only some of them have, if those are few."""

        def count(among: Sequence[str]) -> int:
            return len({tuple(place.values.get(key) for key in among) for place in places})

        varied = [key for key in varied if len({p[key] for p in places if p.applies(key)}) > 1]
        paths = [key for key in varied if keys.split(key)[1] == "path"][:1]
        others = [key for key in varied if key not in paths]
        partial = [key for key in others if not all(place.applies(key) for place in places)]
        lines = list(paths)
        for key in partial if paths else sorted(others, key=lambda key: -count([key]))[:1]:
            lines += [key] * (count([*lines, key]) <= _MOST_LINES)
        rest = [key for key in others if key not in lines]
        own = [Place({k: place[k] for k in rest if place.applies(k)}) for place in places]
        distinct = list({tuple(each.values.items()): each for each in own}.values())
        whole = [
            each
            for each in distinct
            if not any(each.values.items() < other.values.items() for other in distinct)
        ]
        return cls(paths[0] if paths else "path", lines, rest, whole)

    def titles(self) -> list[str]:
        return labels.of_points(self.panels, self.panel_keys)

    def path(self, place: Place) -> str:
        return str(place.values.get(self.path_key, ""))
