# SPDX-License-Identifier: BSD-3-Clause
"""Draws one figure against one key, as small multiples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from vbasim._report import labels
from vbasim._report.plots import styles
from vbasim._report.plots.canvas import (
    COLUMN,
    Frame,
    Plot,
    group_thousands,
    panels_of,
)
from vbasim._report.plots.key_axis import KeyAxis, is_wide
from vbasim._report.plots.multiples import Multiples, Panels
from vbasim._report.plots.place import Place

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

BREAK_EVEN = "Break-even"
MODELLED = "Modelled walk"
IDEALISED = "Idealised"

# Panels whose greatest figures are within this factor have one scale.
_ALIKE = 2.5
_MOST_NAMED = 3


@dataclass(frozen=True)
class Datum:
    place: Place
    y: float
    interval: float | None = None  # half of it; None if there was one seed
    is_probe: bool = False  # it shapes its line, and has no marker


@dataclass(frozen=True)
class Mark:
    """Something at a canonical value of the key, beside the lines."""

    place: Place
    x: int
    y: float | None  # None if it is of another figure than the plot's
    interval: float | None = None
    path: str = ""
    name: str = BREAK_EVEN


@dataclass(frozen=True, kw_only=True)
class Series:
    subject: str
    figure_title: str
    across: str
    varied: Sequence[str]
    data: Sequence[Datum]
    break_evens: Sequence[Mark] = ()
    modelled: Sequence[Mark] = ()
    idealised_below: int = 0
    note: str = ""
    _looks: styles.Lines = field(default_factory=styles.Lines)

    def plot(self, width: float = COLUMN) -> Plot:
        places = [datum.place for datum in self.data if not datum.is_probe]
        multiples = Multiples.of(places, self.varied, self.across)
        further = [mark.x for mark in (*self.break_evens, *self.modelled)]
        axis = KeyAxis(places, self.across, further)
        panels = Panels(multiples, width)
        names = labels.of_points([d.place for d in self.data], multiples.line_keys or ["path"])
        if self.across == multiples.path_key and not multiples.line_keys:
            names = [""] * len(names)

        def draw(figure: FigureBase) -> None:
            for axes, panel in panels.add(figure, axis.title(), self.figure_title):
                self._draw_panel(axes, axis, multiples, panel, names)
                axis.set_up(axes, panels.inches)
            _scale(panels_of(figure), shares_x=axis.has_own_ticks)

        frame = self._frame(names, panels.cut(), width)
        return frame.around(panels.height(axis.tick_inches(panels.inches)), draw)

    def _frame(self, names: Sequence[str], cut: str, width: float) -> Frame:
        marks = {
            **{mark.name: True for mark in self.break_evens},
            MODELLED: self.modelled,
            IDEALISED: self.idealised_below,
        }
        known = [d.interval for d in self.data if d.interval is not None and not d.is_probe]
        return Frame(
            labels.titled(self.subject, [datum.place for datum in self.data]) + cut,
            [*names, *filter(marks.get, marks)],
            "\n".join(filter(None, [self._only_path(names), _of_seeds(known), self.note])),
            width,
        )

    def _only_path(self, names: Sequence[str]) -> str:
        """Name the path of all the lines, if the legend does not."""
        paths = list(labels.of_values([datum.place for datum in self.data], "path").values())
        return paths[0] if len(paths) == 1 and paths[0] not in names else ""

    def _draw_panel(
        self, axes: Axes, axis: KeyAxis, multiples: Multiples, panel: Place, names: Sequence[str]
    ) -> None:
        def is_here(each: Datum | Mark) -> bool:
            return panel.agrees(each.place, multiples.panel_keys)

        lines: dict[tuple[str, str], list[Datum]] = {}
        for name, datum in zip(names, self.data, strict=True):
            line = name, multiples.path(datum.place)
            self._looks.of(*line)
            if is_here(datum) and (axis.is_numeric or not datum.is_probe):
                lines.setdefault(line, []).append(datum)
        for (name, path), data in lines.items():
            self._draw_line(axes, axis, name, path, data)
        if axis.is_numeric:
            if self.idealised_below:
                axes.axvspan(0, axis.place(self.idealised_below), color="0.9", label=IDEALISED)
            for mark in filter(is_here, self.modelled):
                look = {"markersize": 7, "mfc": "white", "color": styles.colour(mark.path)}
                axes.plot(axis.place(mark.x), mark.y or 0, "*", label=MODELLED, zorder=4, **look)  # type: ignore[arg-type]
            marks = sorted(filter(is_here, self.break_evens), key=lambda mark: mark.x)
            for mark in marks:
                _draw_break_even(axes, axis, mark)
            _name_break_evens(axes, axis, marks)
        axes.grid()

    def _draw_line(
        self, axes: Axes, axis: KeyAxis, name: str, path: str, data: Sequence[Datum]
    ) -> None:
        look = self._looks.of(name, path)
        for datum in (each for each in data if not each.place.applies(self.across)):
            spread: dict[str, Any] = {"markevery": [1, 2], **look}
            along = axes.get_yaxis_transform()
            axes.plot([0, 0.1, 0.5, 1], [datum.y] * 4, transform=along, label=name, **spread)
            if datum.interval:
                low, high = datum.y - datum.interval, datum.y + datum.interval
                axes.axhspan(low, high, color=look["color"], alpha=0.2, linewidth=0)
        placed = [
            (axis.place(d.place[self.across]), d) for d in data if d.place.applies(self.across)
        ]
        placed.sort(key=lambda pair: pair[0])
        if placed:
            own = [index for index, (_, datum) in enumerate(placed) if not datum.is_probe]
            joined = look if axis.is_numeric else look | {"linestyle": ""}
            xs, ys = [x for x, _ in placed], [datum.y for _, datum in placed]
            axes.plot(xs, ys, markevery=own, label=name, zorder=3, **joined)
        if wide := [(x, d.y, d.interval) for x, d in placed if d.interval and not d.is_probe]:
            at, means, halves = zip(*wide, strict=True)
            axes.errorbar(at, means, halves, fmt="none", color=look["color"], capsize=1.5)


def _of_seeds(intervals: Sequence[float]) -> str:
    fixed = intervals.count(0)
    if fixed == len(intervals):
        return "Deterministic: every seed gave the same figures." if fixed else ""
    rest = f" {fixed} of the {len(intervals)} points are deterministic, and have none."
    return "Bars are 95% intervals over seeds; a marker may hide one." + rest * bool(fixed)


def _draw_break_even(axes: Axes, axis: KeyAxis, mark: Mark) -> None:
    x = axis.place(mark.x)
    if mark.y is None:
        axes.axvline(x, color="black", linestyle=":", linewidth=0.7, label=mark.name)
        return
    axes.plot(x, mark.y, "D", color="black", markersize=3.2, label=BREAK_EVEN, zorder=5)
    if mark.interval:
        half = axis.place(round(mark.interval))
        axes.errorbar(x, mark.y, xerr=half, fmt="none", color="black", capsize=1.5, zorder=5)


def _name_break_evens(axes: Axes, axis: KeyAxis, marks: Sequence[Mark]) -> None:
    """The corner under the lines is free, as a latency's axis starts at zero."""
    if marks and len(marks) <= _MOST_NAMED and marks[0].y is not None:
        text = "◆ " + ", ".join(axis.short(mark.x) for mark in marks)
        axes.text(0.98, 0.03, text, transform=axes.transAxes, ha="right", va="bottom", size=6)


def _scale(panels: Sequence[Axes], *, shares_x: bool) -> None:
    """An axis starts at zero, unless its figures lie so far apart that it is logarithmic."""
    lefts, rights = zip(*(axes.get_xlim() for axes in panels), strict=True)
    for axes in panels if shares_x or max(rights) <= _ALIKE * min(rights) else ():
        axes.set_xlim(min(lefts), max(rights))
    spans = [tuple(axes.dataLim.intervaly) for axes in panels]
    tops = [top for _, top in spans if math.isfinite(top)]
    are_alike = bool(tops) and max(tops) <= _ALIKE * min(tops)
    for axes, (low, high) in zip(panels, spans, strict=True):
        if is_wide([low, high]):
            axes.set_yscale("log")
        elif math.isfinite(high):
            top = max(tops) if are_alike else high
            axes.set_ylim(1.1 * min(low, 0), 1.1 * top if top > 0 else 1)
            axes.locator_params("y", nbins=4)
        group_thousands(axes.yaxis)
