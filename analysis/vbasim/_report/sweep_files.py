# SPDX-License-Identifier: BSD-3-Clause
"""The files of a finished sweep."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from vbasim._base.writing import write_json
from vbasim._report import labels, page
from vbasim._report.plots import details, of_rows, parts, saving, sharing, tails, timeline
from vbasim._report.plots.canvas import Plot
from vbasim._report.plots.series import Series
from vbasim._results import crossovers, metrics, sweep_table
from vbasim._results.point_folder import Point
from vbasim._specs.part_tables import Part

PLOTS = "report-plots"

Grouped = Sequence[tuple[Part, Sequence[Point]]]
# A plot's file, without its suffix, and its title. None stands for nothing to show.
_Listed = Iterator[tuple[str, str, Plot | Series | None]]


def write_tables(document: sweep_table.Sweep, directory: Path) -> None:
    write_json(directory / sweep_table.FILE, document)
    sweep_table.write_rows(sweep_table.rows(document), directory / "results.csv")
    sweep_table.write_rows(sweep_table.detailed_rows(document), directory / "details.csv")
    if document.get("over_seeds"):
        sweep_table.write_rows(sweep_table.runs(document), directory / "seeds.csv")
    if rows := sweep_table.timeline_rows(document):
        sweep_table.write_rows(rows, directory / "timeline.csv")
    if document["crossovers"]:
        sweep_table.write_rows(document["crossovers"], directory / crossovers.FILE)


def write_report(
    document: sweep_table.Sweep,
    points: Sequence[Point],
    grouped: Grouped,
    directory: Path,
    workers: int | None,
) -> None:
    """Draw each plot that has something to show, and put them in report.html."""
    titles, plots = {}, {}
    for name, title, found in _plots(document, points, grouped):
        if plot := found.plot() if isinstance(found, Series) else found:
            path = directory / f"{name}.png"
            titles[path], plots[path] = title, plot
    saving.side_by_side(plots, workers)
    page.write(document, titles, directory / "report.html")


def _plots(document: sweep_table.Sweep, points: Sequence[Point], grouped: Grouped) -> _Listed:
    table = of_rows.Table(sweep_table.detailed_rows(document), sweep_table.outline(document))
    varied = document["varied"]
    yield "timeline", timeline.TITLE, timeline.plot(points, varied)
    yield from _of_parts(grouped, table) if grouped else _of_keys(table)
    if len(document["crossovers"]) > 1 and not grouped:
        yield "break-even", "The break-evens", of_rows.of_break_evens(document["crossovers"])
    for name, title, plot in (
        ("stages", "Latency by stage", details.stages),
        ("software", "Software by layer", details.software),
        ("tails", tails.TITLE, tails.plot),
        ("hit-rates", "Cache hit rates", details.caches),
        ("load", sharing.LOAD, sharing.load),
        ("shares", sharing.SHARES, sharing.shares),
    ):
        yield f"{PLOTS}/{name}", title, plot(points, varied)


def _of_keys(table: of_rows.Table) -> _Listed:
    across, metric = table.usual_axes()
    yield "latency", f"{metrics.title(metric)} of each point", table.series(across, metric)
    for key in table.varied():
        against = f"against {labels.of_key(key)}"
        yield f"{PLOTS}/latency-{key}", f"Latency {against}", table.series(key, "latency_mean_ns")
        yield f"{PLOTS}/p99-{key}", f"p99 latency {against}", table.series(key, "latency_p99_ns")


def _of_parts(grouped: Grouped, table: of_rows.Table) -> _Listed:
    plots = [
        (f"{PLOTS}/part-{number}-{place}", f"{part.name}: {name}", plot)
        for number, (part, points) in enumerate(grouped, 1)
        for place, (name, plot) in enumerate(parts.of_part(part, points, table), 1)
    ]
    if plots:
        yield "parts", "The figures of each part", parts.page([plot for *_, plot in plots])
    yield from plots if len(plots) > 1 else ()
