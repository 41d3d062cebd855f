# SPDX-License-Identifier: BSD-3-Clause
"""The plots of a sweep that has parts: one for each figure of each part, and a page of them all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from vbasim._report.plots import details
from vbasim._report.plots.canvas import COLUMN, Plot
from vbasim._report.plots.of_rows import Table
from vbasim._results import metrics
from vbasim._results.point_folder import Point
from vbasim._specs.part_tables import Part

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

_MOST_COLUMNS = 3
_MOST_ON_A_PAGE = 24


def of_part(part: Part, points: Sequence[Point], table: Table) -> Iterator[tuple[str, Plot]]:
    """Yield each metric that some point has, with its plot."""
    for name in part.y:
        if name == metrics.STACKED:
            plot = details.stages(points, part.axes, part.name)
        else:
            series = table.of_part(part.name).series(part.x, name, part.name)
            plot = series.plot() if series else None
        if plot:
            yield name, plot


def page(plots: Sequence[Plot]) -> Plot:
    plots = plots[:_MOST_ON_A_PAGE]
    columns = min(len(plots), _MOST_COLUMNS)
    starts = range(0, len(plots), columns)
    heights = [max(plot.height for plot in plots[start : start + columns]) for start in starts]

    def draw(figure: FigureBase) -> None:
        cells = figure.subfigures(len(heights), columns, squeeze=False, height_ratios=heights)
        for plot, cell in zip(plots, cells.flat, strict=False):
            plot.draw(cell)

    return Plot(columns * COLUMN, sum(heights), draw)
