# SPDX-License-Identifier: BSD-3-Clause
"""report.html: a sweep on one offline page."""

import base64
import json
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from vbasim._report import findings
from vbasim._results import sweep_table

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
nav a { margin-right: 1rem; white-space: nowrap }
.wide, pre { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #ddd; text-align: right }
td:not(.words) { white-space: nowrap }
.words { text-align: left }
figure { margin: 2rem 0 }
figcaption { color: #555; font-size: .9em }
img { max-width: 100% }
"""
# The page runs nothing and loads nothing, whatever a user's text holds.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MOST_ROWS = 2000


def write(sweep: sweep_table.Sweep, plots: Mapping[str, Path], path: Path) -> None:
    """Write the findings, the table, the plots, any errors and the whole configuration."""
    sections = {
        "Results": [
            *(_element("p", findings.describe(finding)) for finding in sweep["findings"]),
            *map(_section, sweep_table.sections(sweep)),
            *(_element("p", note) for note in sweep_table.footnotes(sweep)),
        ],
        "Failures": [
            _element("h3", sweep_table.point_name(point))
            + _element("p", f"Its files are in {point['directory']}.")
            + _element("pre", point["error"])
            for point in sweep["points"]
            if point["error"]
        ][:_MOST_ROWS],
        "Plots": [_picture(title, plot, path.parent) for title, plot in plots.items()],
        "Configuration": _configuration([point for point in sweep["points"] if point["result"]]),
    }
    shown = {title: parts for title, parts in sections.items() if parts}
    page = [
        "<!DOCTYPE html>",
        '<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>vbasim sweep</title><style>{_STYLE}</style></head><body>",
        "<h1>vbasim sweep</h1>",
        "<nav>" + " ".join(f'<a href="#{title}">{title}</a>' for title in shown) + "</nav>",
    ]
    for title, parts in shown.items():
        page += [f'<section id="{title}">', _element("h2", title), *parts, "</section>"]
    path.write_text("\n".join([*page, "</body></html>\n"]), encoding="utf-8", errors="replace")


def _configuration(points: Sequence[Mapping[str, Any]]) -> list[str]:
    def text(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    if not points:
        return []
    parts = [_element("p", "In nanoseconds, bytes, hertz and bytes per second.")]
    for title, field in (("Settings", "config"), ("Versions", "versions")):
        tables = [point["result"][field] for point in points]
        keys = list(dict.fromkeys(key for table in tables for key in table))
        own = [key for key in keys if any(table.get(key) != tables[0].get(key) for table in tables)]
        if own:
            rows = [
                [point["directory"], *(text(table.get(key, "")) for key in own)]
                for point, table in zip(points, tables, strict=True)
            ]
            parts += [_element("h3", f"{title} of each point"), _grid(["directory", *own], rows, 1)]
        common = [(key, text(tables[0][key])) for key in keys if key not in own]
        parts += [_element("h3", f"{title} of all points"), _grid(("key", "value"), common, 2)]
    return parts


def _section(section: sweep_table.Section) -> str:
    heading, *rows = section.cells
    title = _element("h3", section.title) if section.title else ""
    return title + _grid(heading, rows, section.words)


def _picture(title: str, plot: Path, directory: Path) -> str:
    data = base64.b64encode(plot.read_bytes()).decode()
    name = plot.relative_to(directory).with_suffix(".pdf")
    caption = _element("figcaption", f"{title}. Also in {name} and .png.")
    return (
        f'<figure><img alt="{escape(title)}" src="data:image/png;base64,{data}">{caption}</figure>'
    )


def _element(tag: str, text: object, *, words: bool = False) -> str:
    attribute = ' class="words"' if words else ""
    return f"<{tag}{attribute}>{escape(str(text))}</{tag}>"


def _grid(heading: Iterable[object], rows: Sequence[Iterable[object]], words: int) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        made = (_element(tag, cell, words=index < words) for index, cell in enumerate(cells))
        return f"<tr>{''.join(made)}</tr>"

    lines = [line("th", heading), *(line("td", row) for row in rows[:_MOST_ROWS])]
    rest = len(rows) - _MOST_ROWS
    more = _element("p", f"sweep.json has the other {rest:,} rows.") if rest > 0 else ""
    return '<div class="wide"><table>\n' + "\n".join(lines) + f"\n</table></div>{more}"
