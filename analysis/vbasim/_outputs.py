# SPDX-License-Identifier: BSD-3-Clause
"""The files of a finished sweep."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from . import _report, _table
from ._findings import Curve
from ._parts import Part
from ._plots import details, latency, parts, timeline
from ._points import Point
from ._writing import write_json

PLOTS = "report-plots"


def write_tables(document: _table.Sweep, directory: Path) -> None:
    write_json(directory / _table.FILE, document)
    _table.write_rows(_table.rows(document), directory / "results.csv")
    if document.get("over_seeds"):
        _table.write_rows(_table.runs(document), directory / "seeds.csv")
    if rows := _table.timeline_rows(document):
        _table.write_rows(rows, directory / "timeline.csv")


def write_report(
    document: _table.Sweep,
    points: Sequence[Point],
    curves: Sequence[Curve],
    grouped: Sequence[tuple[Part, Sequence[Point]]],
    directory: Path,
) -> None:
    """Draw each plot that has something to show, and put them in report.html."""
    varied, plots = document["varied"], {}

    def plot(title: str, name: str) -> Path:
        plots[title] = directory / f"{name}.png"
        return plots[title]

    if _table.timeline_rows(document):
        timeline.draw(points, varied, plot("Throughput over time", "timeline"))
    if grouped:
        parts.draw(grouped, plot("The figures of each part", "parts"))
    else:
        latency.draw(points, varied, curves, plot("Mean latency of each point", "latency"))
        keys = [key for key in varied if key != "seed" or not document.get("over_seeds")]
        for key in keys if any(point.result for point in points) else ():
            path = plot(f"Latency against {key}", f"{PLOTS}/latency-{key}")
            latency.draw_against(points, varied, key, path)
    for title, name, draw in (
        ("Latency by stage", "stages", details.draw_stages),
        ("Tail latency", "tails", details.draw_tails),
        ("Cache hit rates", "hit-rates", details.draw_hit_rates),
    ):
        if not draw(points, varied, plot(title, f"{PLOTS}/{name}")):
            del plots[title]
    _report.write(document, plots, directory / "report.html")
