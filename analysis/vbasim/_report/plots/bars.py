# SPDX-License-Identifier: BSD-3-Clause
"""Horizontal bars. Each row's name stands above it, so that long names fit a narrow column."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate
from operator import add, sub
from typing import TYPE_CHECKING

from vbasim._report import labels
from vbasim._report.plots import styles
from vbasim._report.plots.canvas import COLUMN, Frame, Plot, group_thousands, inches_of, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

MOST_ROWS = 40
BAR_INCHES = 0.11
AXIS_INCHES = 0.45
_GAP_INCHES = 0.04
_LONGEST_NAME = 160


class Rows:
    """The vertical axis is in inches, from the top. `bars` counts each row's, if not one."""

    def __init__(
        self, names: Sequence[str], bars: Sequence[int] = (), width: float = COLUMN
    ) -> None:
        self._names = [wrapped(labels.shortened(name, _LONGEST_NAME), width) for name in names]
        heights = [count * BAR_INCHES + _GAP_INCHES for count in bars or [1] * len(names)]
        ends = list(accumulate(map(add, map(inches_of, self._names), heights)))
        self.tops = list(map(sub, ends, heights))
        self.inches = ends[-1]

    def name(self, axes: Axes) -> None:
        for top, name in zip(self.tops, self._names, strict=True):
            axes.text(
                0.008, top - 0.01, name, transform=axes.get_yaxis_transform(), va="bottom", size=6.5
            )
        axes.set(ylim=(self.inches, 0), yticks=[])
        axes.locator_params("x", nbins=5)
        group_thousands(axes.xaxis)


def first_rows(count: int) -> str:
    return f" (the first {MOST_ROWS} of {count})" if count > MOST_ROWS else ""


def stacked(
    title: str, rows: Mapping[str, Mapping[str, float]], parts: Mapping[str, str], unit: str
) -> Plot | None:
    """Give each row a bar of those parts that any row has. A part keeps its look."""
    if not rows:
        return None
    shown = dict(list(rows.items())[:MOST_ROWS])
    places = Rows(list(shown))
    used = {part: name for part, name in parts.items() if any(r.get(part) for r in shown.values())}

    def draw(figure: FigureBase) -> None:
        axes, left = figure.add_subplot(xlabel=unit), [0.0] * len(shown)
        for part, name in used.items():
            widths = [row.get(part, 0) for row in shown.values()]
            look = styles.of_bar(list(parts).index(part))
            axes.barh(places.tops, widths, BAR_INCHES, left, align="edge", label=name, **look)
            left = [start + width for start, width in zip(left, widths, strict=True)]
        places.name(axes)

    frame = Frame(title + first_rows(len(rows)), used.values())
    return frame.around(places.inches + AXIS_INCHES, draw)
