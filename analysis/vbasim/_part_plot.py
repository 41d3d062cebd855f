# SPDX-License-Identifier: BSD-3-Clause
"""Draws a sweep that has parts: a panel for each figure of each part."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from . import _metrics
from ._accounting import STAGES
from ._parts import Part
from ._plot import STYLE, draw_series
from ._points import Point, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_COLUMNS = 4
_MOST_ROWS = 24


def draw(parts: Sequence[tuple[Part, Sequence[Point]]], path: Path) -> None:
    """Give each part a row of panels, or several if it needs them."""
    # It takes longer to import than a small run takes.
    import matplotlib  # noqa: PLC0415
    from matplotlib.figure import Figure  # noqa: PLC0415

    rows = [
        (part, points, part.y[start : start + _MOST_COLUMNS])
        for part, points in parts
        for start in range(0, len(part.y), _MOST_COLUMNS)
    ][:_MOST_ROWS]
    columns = max(len(shown) for _, _, shown in rows)
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(max(5.2 * columns, 7), 4.6 * len(rows)), layout="constrained")
        for row, (part, points, shown) in enumerate(rows):
            for column, name in enumerate(shown):
                axes = figure.add_subplot(len(rows), columns, row * columns + column + 1)
                (_draw_stages if name == _metrics.STACKED else _draw_metric)(
                    axes, part, points, name
                )
                hosts = sorted({str(point.config["host"]) for point in points})
                axes.set_title(f"{part.name} (host = {', '.join(hosts)})")
        figure.savefig(path, dpi=110)


def _draw_metric(axes: Axes, part: Part, points: Sequence[Point], name: str) -> None:
    values = [each[name] for each in _metrics.evaluate(points, [name])]
    configs = [point.config for point in points]
    draw_series(axes, list(zip(configs, values, strict=True)), part.x, part.axes)
    if axes.get_yscale() == "linear":
        axes.set_ylim(min(0, axes.get_ylim()[0]), axes.get_ylim()[1] * 1.05)
    axes.set_ylabel(_metrics.METRICS[name].title)
    axes.grid(alpha=0.3)


def _draw_stages(axes: Axes, part: Part, points: Sequence[Point], _: str) -> None:
    known = [
        (p.config, p.result.breakdown_ns) for p in points if p.result and p.result.breakdown_ns
    ]
    names = [label(config, part.axes).replace(" ", "\n") for config, _ in known]
    left = [0.0] * len(known)
    for stage in STAGES:
        widths = [breakdown[stage] for _, breakdown in known]
        axes.barh(range(len(known)), widths, left=left, label=stage)
        left = [start + width for start, width in zip(left, widths, strict=True)]
    axes.set_yticks(range(len(known)), names, fontsize="x-small")
    axes.invert_yaxis()
    axes.set_xlabel("Mean latency (ns)")
    axes.legend(fontsize="x-small", loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=4)
