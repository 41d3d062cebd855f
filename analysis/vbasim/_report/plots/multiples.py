# SPDX-License-Identifier: BSD-3-Clause
"""Shares out the keys of a sweep between the lines of a panel and the panels of a plot."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vbasim._config import keys
from vbasim._report import labels
from vbasim._report.plots.canvas import COLUMN, inches_of, wrapped
from vbasim._report.plots.place import Place

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

_PANEL_INCHES, _AXIS_INCHES = 1.6, 0.45
_MOST_PANELS = 24
_MOST_LINES = 8


@dataclass(frozen=True)
class Multiples:
    """A place to which a panel's key does not apply, such as a baseline, is in each such panel."""

    path_key: str
    line_keys: Sequence[str]
    panel_keys: Sequence[str]
    panels: Sequence[Place]

    @classmethod
    def of(cls, places: Sequence[Place], varied: Sequence[str], across: str = "") -> Multiples:
        """Paths share a panel, with the settings that only some of them have, if those are few."""

        def count(among: Sequence[str]) -> int:
            return len({tuple(place.values.get(key) for key in among) for place in places})

        chooser = keys.path_key(varied)
        varied = [key for key in varied if key != across and len(labels.of_values(places, key)) > 1]
        paths = [chooser] * (chooser in varied)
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
        return cls(chooser, lines, rest, whole)

    def titles(self) -> list[str]:
        return labels.of_points(self.panels, self.panel_keys)

    def path(self, place: Place) -> str:
        return str(place.values.get(self.path_key, ""))


class Panels:
    """Lays the panels out, with as many in a row as the width allows."""

    def __init__(self, multiples: Multiples, width: float = COLUMN) -> None:
        self._count, self._places = len(multiples.panels), multiples.panels[:_MOST_PANELS]
        self._columns = max(min(len(self._places), int(width / _PANEL_INCHES)), 1)
        self._rows = -(-len(self._places) // self._columns)
        # The width of one, within its axes.
        self.inches = width / self._columns - _AXIS_INCHES
        self._titles = [_titled(name, self.inches + 0.15) for name in multiples.titles()]

    def cut(self) -> str:
        """Return what the title must add, if some are left out."""
        return f" (the first {_MOST_PANELS} of {self._count} panels)" * (self._count > _MOST_PANELS)

    def height(self, tick_inches: float = 0) -> float:
        each = (1.05 if self._rows > 1 else 1.4 if self._columns > 1 else 1.75) + max(
            map(inches_of, self._titles)
        )
        return self._rows * (each + tick_inches) + 0.25

    def add(self, figure: FigureBase, across: str, up: str) -> Iterator[tuple[Axes, Place]]:
        """Yield each panel. Those at the edges have the axes' titles."""
        for number, place in enumerate(self._places):
            axes = figure.add_subplot(self._rows, self._columns, number + 1)
            axes.set_title(self._titles[number])
            if number >= len(self._places) - self._columns:
                axes.set_xlabel(wrapped(across, self.inches + 0.5))
            if number % self._columns == 0:
                axes.set_ylabel(wrapped(up, 1.2 if self._columns > 1 else 2))
            yield axes, place


def _titled(name: str, inches: float) -> str:
    """Break a panel's title between its settings, where it can."""
    lines: list[str] = []
    for phrase in name.split(", "):
        if lines and "\n" not in wrapped(joined := f"{lines[-1]}, {phrase}", inches):
            lines[-1] = joined
        else:
            lines.append(phrase)
    return wrapped(",\n".join(lines), inches)
