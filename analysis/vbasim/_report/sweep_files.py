# SPDX-License-Identifier: BSD-3-Clause
"""The files of a finished sweep."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from vbasim._base.writing import write_json
from vbasim._report import page
from vbasim._report.findings import Curve
from vbasim._report.plots import details, latency, parts, sharing, timeline
from vbasim._results import sweep_table
from vbasim._results.point_folder import Point
from vbasim._specs.part_tables import Part

PLOTS = "report-plots"


def write_tables(document: sweep_table.Sweep, directory: Path) -> None:
    write_json(directory / sweep_table.FILE, document)
    sweep_table.write_rows(sweep_table.rows(document), directory / "results.csv")
    sweep_table.write_rows(sweep_table.detailed_rows(document), directory / "details.csv")
    if document.get("over_seeds"):
        sweep_table.write_rows(sweep_table.runs(document), directory / "seeds.csv")
    if rows := sweep_table.timeline_rows(document):
        sweep_table.write_rows(rows, directory / "timeline.csv")


def write_report(
    document: sweep_table.Sweep,
    points: Sequence[Point],
    curves: Sequence[Curve],
    grouped: Sequence[tuple[Part, Sequence[Point]]],
    directory: Path,
) -> None:
    """Draw each plot that has something to show, and put them in report.html."""
    varied, plots = document["varied"], {}

    def plot(title: str, name: str) -> Path:
        path = directory / f"{name}.png"
        plots[path] = title
        return path

    if sweep_table.timeline_rows(document):
        timeline.draw(points, varied, plot("Throughput over time", "timeline"))
    if grouped:
        parts.draw(grouped, plot("The figures of each part", "parts"))
    else:
        latency.draw(points, varied, curves, plot("Mean latency of each point", "latency"))
        keys = [key for key in varied if key != "seed" or not document.get("over_seeds")]
        for key in keys if any(point.result for point in points) else ():
            path = plot(latency.against(key), f"{PLOTS}/latency-{key}")
            latency.draw_against(points, varied, key, path)
    for title, name, draw in (
        ("Latency by stage", "stages", details.draw_stages),
        ("Tail latency", "tails", details.draw_tails),
        ("Cache hit rates", "hit-rates", details.draw_hit_rates),
        (sharing.LOAD, "load", sharing.draw_load),
        (sharing.SHARES, "shares", sharing.draw_shares),
    ):
        if not draw(points, varied, path := plot(title, f"{PLOTS}/{name}")):
            del plots[path]
    page.write(document, plots, directory / "report.html")
