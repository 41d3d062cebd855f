# SPDX-License-Identifier: BSD-3-Clause
"""What all plots share: their size, their two files, their titles and their legends."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, cast

from vbasim._report import labels
from vbasim._results.point_folder import Point

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure, FigureBase

# The inches of one column of ACM's and USENIX's two-column pages.
COLUMN = 3.33
MOST_LEGEND_ENTRIES = 20
# Of the text of titles and legends, on the safe side.
CHARACTERS_PER_INCH = 16
LINE_INCHES = 0.125

_HANDLE_CHARACTERS = 7
_MOST_PIXELS = 2600


@dataclass(frozen=True)
class Plot:
    """A plot that is ready to be drawn on a figure, or on a part of one, of this many inches."""

    width: float
    height: float
    draw: Callable[[FigureBase], None]

    def figure(self) -> Figure:
        # Matplotlib takes longer to import than a small run takes.
        import matplotlib  # noqa: PLC0415

        from vbasim._report.plots.sheet import STYLE, Sheet  # noqa: PLC0415

        with matplotlib.rc_context(STYLE):
            sheet = Sheet(figsize=(self.width, self.height), layout="constrained")
            self.draw(sheet)
        return sheet

    def save(self, path: Path) -> None:
        """Write the PNG `path`, and a PDF beside it."""
        figure = self.figure()
        path.parent.mkdir(exist_ok=True)
        figure.savefig(path, dpi=min(400, _MOST_PIXELS / self.width))
        # Laying the figure out is half of the work, so the PDF reuses the PNG's layout.
        figure.set_layout_engine(None)
        figure.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})


def wrapped(text: str, inches: float) -> str:
    lines = (textwrap.fill(line, int(inches * CHARACTERS_PER_INCH)) for line in text.splitlines())
    return "\n".join(lines)


def inches_of(text: str) -> float:
    return LINE_INCHES * len(text.splitlines())


class Frame:
    """A plot's title above its panels, and its legend below them. Neither can be clipped."""

    def __init__(
        self, title: str, names: Iterable[str] = (), note: str = "", width: float = COLUMN
    ) -> None:
        self.width = width
        self._title, self._note = wrapped(title, width), wrapped(note, width)
        room = width - _HANDLE_CHARACTERS / CHARACTERS_PER_INCH
        self._names = {name: wrapped(labels.shortened(name), room) for name in names if name}
        if (more := len(self._names) - MOST_LEGEND_ENTRIES) > 0:
            self._names = dict(list(self._names.items())[:MOST_LEGEND_ENTRIES])
            self._note = "\n".join(filter(None, [self._note, f"{more} more lines are not named."]))
        longest = max(map(len, self._names.values()), default=1) + _HANDLE_CHARACTERS
        self._columns = max(int(1.1 * width * CHARACTERS_PER_INCH) // longest, 1)

    def around(self, inches: float, draw: Callable[[FigureBase], object]) -> Plot:
        """`draw` makes panels of that height, whose artists have the legend's names."""

        def whole(figure: FigureBase) -> None:
            draw(figure)
            figure.suptitle(self._title)
            handles = _handles(panels_of(figure))
            names = [name for name in self._names if name in handles]
            if names or self._note:
                figure.legend(
                    [handles[name] for name in names],
                    [self._names[name] for name in names],
                    loc="outside lower center",
                    ncols=self._columns,
                    title=self._note or None,
                )

        rows = sum(map(inches_of, self._names.values())) / self._columns + LINE_INCHES
        return Plot(self.width, inches + inches_of(f"{self._title}\n{self._note}") + rows, whole)


def panels_of(figure: FigureBase) -> list[Axes]:
    return cast("Figure", figure).axes


def _handles(panels: Iterable[Axes]) -> Mapping[str, Artist]:
    pairs = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in panels)
    return {name: handle for each in pairs for handle, name in each}


def title(subject: str, points: Sequence[Point]) -> str:
    return labels.titled(subject, [point.config for point in points])


def group_thousands(axis: Axis) -> None:
    """Write an axis's numbers in full, as in 1,500,000. Call this after setting its scale."""
    axis.set_major_formatter(lambda number, _: f"{round(number, 9) + 0.0:,.12g}")
    axis.set_minor_formatter("")


def over_seeds(points: Sequence[Point], varied: Sequence[str]) -> dict[str, list[Point]]:
    """Group and name the finished points that differ only in their seed."""
    keys = [key for key in varied if key != "seed"] or ["path"]
    finished = [point for point in points if point.result]
    groups: dict[str, list[Point]] = {}
    for name, point in zip(
        labels.of_points([p.config for p in finished], keys), finished, strict=True
    ):
        groups.setdefault(name, []).append(point)
    return groups
