# SPDX-License-Identifier: BSD-3-Clause
"""A sweep as a table: sweep.json, and the DataFrame, CSV and text made from it."""

from __future__ import annotations

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _result
from ._config import TRANSLATION_LATENCY, export
from ._points import Point
from ._timings import PERCENTILES

if TYPE_CHECKING:
    import pandas as pd

FILE = "sweep.json"
LATENCIES = {f"latency_{name}_ns": name for name in ("mean", *PERCENTILES)}

Sweep = Mapping[str, Any]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def document(
    points: Sequence[Point], varied: Sequence[str], findings: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """Return the contents of sweep.json, which holds every result whole."""
    return {
        "format": _result.FORMAT,
        "varied": list(varied),
        "findings": list(findings),
        "points": [
            {
                "values": {
                    key: export(key, point.config[key]) if point.config.applies(key) else None
                    for key in varied
                },
                "directory": f"points/{point.config.digest()}",
                "status": point.status,
                "error": point.error,
                "result": _result.to_json(point.result) if point.result else None,
            }
            for point in points
        ],
    }


def timeline_rows(sweep: Sweep) -> list[dict[str, Any]]:
    """Return the rows of timeline.csv: one for each interval of each point that has them."""
    table = []
    for point in sweep["points"]:
        result = point["result"] or {}
        for index, iops in enumerate(result.get("timeline_iops") or ()):
            start = index * result["config"]["workload.interval"]
            table.append({**point["values"], "start_ns": start, "iops": iops})
    return table


def rows(sweep: Sweep) -> list[dict[str, Any]]:
    """Return the rows of results.csv."""
    table = []
    for point in sweep["points"]:
        result = point["result"] or {"latency_ns": {}}
        totals = {name: result.get(name) for name in ("ios", "iops")}
        latencies = {column: result["latency_ns"].get(name) for column, name in LATENCIES.items()}
        table.append({**point["values"], "status": point["status"], **totals, **latencies})
    return table


def frame(sweep: Sweep) -> pd.DataFrame:
    """Return the rows, with the findings in `attrs`."""
    import pandas as pd  # noqa: PLC0415 - it takes longer to import than a small run takes

    table = pd.DataFrame(rows(sweep))
    table.attrs["findings"] = sweep["findings"]
    return table


def write_rows(table: Sequence[Mapping[str, object]], path: Path) -> None:
    """Write a CSV file. No text in it is taken for a formula by a spreadsheet."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(table[0])
        writer.writerows(map(_csv_cell, row.values()) for row in table)


def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def cells(sweep: Sweep) -> list[list[str]]:
    """Return the table for people to read, with its heading first."""
    heading = [*sweep["varied"], "status", "IOPS", *(f"{name} ns" for name in LATENCIES.values())]
    table = [heading]
    for point, row in zip(sweep["points"], rows(sweep), strict=True):
        values = {key: "" if v is None else str(_csv_cell(v)) for key, v in point["values"].items()}
        if TRANSLATION_LATENCY in values and _is_idealised(point):
            values[TRANSLATION_LATENCY] += "*"
        figures = [row[column] for column in ("iops", *LATENCIES)]
        shown = ["" if figure is None else f"{figure:,.0f}" for figure in figures]
        table.append([*values.values(), point["status"], *shown])
    return table


def footnotes(sweep: Sweep) -> list[str]:
    """Return what a reader of the table must also know."""
    results = [point["result"] for point in sweep["points"] if point["result"]]
    hosts = sorted({result["config"]["host"] for result in results})
    notes = {note for result in results for note in result["notes"]}
    marked = TRANSLATION_LATENCY in sweep["varied"]
    lines = [f"* {n}" if marked and n.startswith("idealised") else n for n in sorted(notes)]
    return [f"Host: {', '.join(hosts)}. Times are in nanoseconds.", *lines] if hosts else []


def _is_idealised(point: Mapping[str, Any]) -> bool:
    return bool(point["result"]) and any(
        n.startswith("idealised") for n in point["result"]["notes"]
    )
