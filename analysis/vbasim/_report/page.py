# SPDX-License-Identifier: BSD-3-Clause
"""Writes report.html, a page that shows a sweep and needs no other file."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from vbasim._base import text_table
from vbasim._report import findings
from vbasim._results import sweep_table
from vbasim._results.sweep_table import Section

_MOST_ROWS = 2000
_COLUMN_PIXELS, _PAGE_PIXELS = 560, 1050
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("vbasim._report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def write(sweep: sweep_table.Sweep, plots: Mapping[Path, str], path: Path) -> None:
    """Write the findings, the table, any errors, the plots and the whole configuration.

    `plots` maps each PNG file to its title.
    """
    page = _TEMPLATES.get_template("report.html").render(
        findings=findings.of_sweep(sweep),
        results=sweep_table.sections(sweep),
        footnotes=sweep_table.footnotes(sweep),
        failures=[point for point in sweep["points"] if point["error"]],
        pictures=[_picture(plot, title, path.parent) for plot, title in plots.items()],
        configuration=list(_configuration([p for p in sweep["points"] if p["result"]])),
        most_rows=_MOST_ROWS,
        html_table=text_table.html,
        point_name=sweep_table.point_name,
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _picture(plot: Path, title: str, directory: Path) -> dict[str, object]:
    return {
        "title": title,
        "width": _PAGE_PIXELS if plot.stem == "parts" else _COLUMN_PIXELS,
        "base64": base64.b64encode(plot.read_bytes()).decode(),
        "pdf": plot.relative_to(directory).with_suffix(".pdf"),
    }


def _configuration(points: Sequence[Mapping[str, Any]]) -> Iterator[Section]:
    """Yield tables of the settings and versions in which points differ, and of those they share."""

    def text(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    for title, field in (("Settings", "config"), ("Versions", "versions")) if points else ():
        tables = [point["result"][field] for point in points]
        keys = list(dict.fromkeys(key for table in tables for key in table))
        own = [key for key in keys if any(table.get(key) != tables[0].get(key) for table in tables)]
        if own:
            rows = [
                [point["directory"], *(text(table.get(key, "")) for key in own)]
                for point, table in zip(points, tables, strict=True)
            ]
            yield Section(f"{title} of each point", [["directory", *own], *rows], words=1)
        common = [[key, text(tables[0].get(key))] for key in keys if key not in own]
        yield Section(f"{title} of all points", [["key", "value"], *common], words=2)
