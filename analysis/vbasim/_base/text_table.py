# SPDX-License-Identifier: BSD-3-Clause
"""Tables of text for a terminal, for Markdown and for HTML. A cell is shown as it is given."""

import re
from collections.abc import Iterable, Sequence

from tabulate import DataRow, TableFormat, tabulate

Row = Sequence[str]

# Cells are not padded, so a change to one row of a generated page changes one line of it.
_MARKDOWN = TableFormat(
    lineabove=None,
    linebelowheader=lambda widths, _: "|" + " --- |" * len(widths),
    linebetweenrows=None,
    linebelow=None,
    headerrow=DataRow("|", "|", "|"),
    datarow=DataRow("|", "|", "|"),
    padding=1,
    with_header_hide=None,
)


def plain(rows: Sequence[Row], words: int) -> str:
    """Align the first `words` columns to the left, and the figures after them to the right."""
    return tabulate(rows, tablefmt="plain", colalign=_sides(rows, words), disable_numparse=True)


def html(heading: Row, rows: Sequence[Row], words: int) -> str:
    """Return a <table>, with its cells escaped and aligned as in `plain`."""
    return tabulate(rows, heading, "html", colalign=_sides(rows, words), disable_numparse=True)


def table(heading: Row, rows: Iterable[Row]) -> str:
    """Return a Markdown table. Its cells may hold code and links, but no emphasis."""
    cells = [[re.sub(r"[*|]", r"\\\g<0>", c).replace("\n", " ") for c in row] for row in rows]
    return tabulate(cells, heading, _MARKDOWN, stralign=None, disable_numparse=True) + "\n"


def _sides(rows: Sequence[Row], words: int) -> list[str]:
    columns = range(len(rows[0]) if rows else 0)
    return ["left" if column < words else "right" for column in columns]
