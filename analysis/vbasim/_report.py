# SPDX-License-Identifier: BSD-3-Clause
"""report.html: a sweep on one offline page."""

import base64
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path

from . import _findings, _table

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #ddd; text-align: right }
img { max-width: 100% }
pre { overflow-x: auto }
"""


def write(sweep: _table.Sweep, plots: Mapping[str, Path], path: Path) -> None:
    """Write the findings, the plots, the table, any errors and the settings in common."""
    body = [
        "<h1>vbasim sweep</h1>",
        *(_element("p", _findings.describe(finding)) for finding in sweep["findings"]),
        *(_picture(title, plot) for title, plot in plots.items()),
        *map(_section, _table.sections(sweep)),
        *(_element("p", note) for note in _table.footnotes(sweep)),
    ]
    for point in sweep["points"]:
        if point["error"]:
            body += [_element("h2", point["directory"]), _element("pre", point["error"])]
    if results := [point["result"] for point in sweep["points"] if point["result"]]:
        for title, field in (("Settings", "config"), ("Versions", "versions")):
            common = [
                (key, value)
                for key, value in results[0][field].items()
                if all(result[field].get(key) == value for result in results)
            ]
            body += [_element("h2", title), _grid(("key", "value"), common)]
    head = f'<meta charset="utf-8"><title>vbasim sweep</title><style>{_STYLE}</style>'
    page = [
        "<!DOCTYPE html>",
        f'<html lang="en"><head>{head}</head><body>',
        *body,
        "</body></html>",
    ]
    path.write_text("\n".join(page) + "\n", encoding="utf-8")


def _section(section: _table.Section) -> str:
    heading, *rows = section.cells
    return (_element("h2", section.title) if section.title else "") + _grid(heading, rows)


def _picture(title: str, plot: Path) -> str:
    data = base64.b64encode(plot.read_bytes()).decode()
    return f'<img alt="{escape(title)}" src="data:image/png;base64,{data}">'


def _element(tag: str, text: object) -> str:
    return f"<{tag}>{escape(str(text))}</{tag}>"


def _grid(heading: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    lines = ["".join(_element("th", cell) for cell in heading)]
    lines += ["".join(_element("td", cell) for cell in row) for row in rows]
    return "<table>\n" + "\n".join(f"<tr>{line}</tr>" for line in lines) + "\n</table>"
