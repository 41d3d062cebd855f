# SPDX-License-Identifier: BSD-3-Clause
"""Tables for the manual's generated pages."""

from collections.abc import Iterable, Sequence


def table(heading: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [heading, ["---" for _ in heading], *rows]
    escaped = ([cell.replace("*", r"\*") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in escaped)
