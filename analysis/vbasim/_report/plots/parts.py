# SPDX-License-Identifier: BSD-3-Clause
"""Draws a sweep that has parts: a panel for each figure of each part."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vbasim._report import labels
from vbasim._report.plots import details, series
from vbasim._report.plots.canvas import canvas, legend_below, title
from vbasim._results import metrics
from vbasim._results.point_folder import Point
from vbasim._specs.part_tables import Part

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_COLUMNS = 4
_MOST_ROWS = 24


def draw(parts: Sequence[tuple[Part, Sequence[Point]]], path: Path) -> None:
    """Give each part a row of panels, or several if it needs them."""
    rows = [
        (part, points, part.y[start : start + _MOST_COLUMNS])
        for part, points in parts
        for start in range(0, len(part.y), _MOST_COLUMNS)
    ][:_MOST_ROWS]
    columns = max(len(shown) for _, _, shown in rows)
    with canvas(path, max(5.2 * columns, 7), 4.6 * len(rows)) as figure:
        for row, (part, points, shown) in enumerate(rows):
            for column, name in enumerate(shown):
                axes = figure.add_subplot(len(rows), columns, row * columns + column + 1)
                (_draw_stages if name == metrics.STACKED else _draw_metric)(
                    axes, part, points, name
                )
                axes.set_title(title(part.name, points))


def _draw_metric(axes: Axes, part: Part, points: Sequence[Point], name: str) -> None:
    values = [each[name] for each in metrics.evaluate(points, [name])]
    configs = [point.config for point in points]
    series.draw(axes, list(zip(configs, values, strict=True)), part.x, part.axes)
    axes.set_ylabel(labels.capitalised(metrics.title(name)))


def _draw_stages(axes: Axes, part: Part, points: Sequence[Point], _: str) -> None:
    rows = details.breakdowns(points, part.axes)
    details.stack(axes, [(name.replace(", ", ",\n"), stages) for name, stages in rows.items()])
    legend_below(axes)
