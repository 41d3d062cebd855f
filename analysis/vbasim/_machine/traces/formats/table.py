# SPDX-License-Identifier: BSD-3-Clause
"""What the formats share that have a row for each request, and no header of their own."""

from __future__ import annotations

import csv
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import ClassVar

from vbasim._config.units import NS_PER_SECOND
from vbasim._machine.traces.formats.base import Format, refusal
from vbasim._machine.traces.request import Action, Request

_DELIMITERS = "\t;,"
# A title, or a spreadsheet's "sep=;", may come before the names of the columns.
_MOST_HEADINGS = 5
_LEAST_NUMBERS = 2
_NUMBER = re.compile(r"[-+]?\.?\d")
# A word that the name of a column starts with or holds, and what the column then is.
_MEANINGS = {
    "^time|arrival": "time",
    "offset|lba|address": "offset",
    "size|length": "length",
    "type|opcode": "action",
}

LETTERS = {"r": Action.READ, "w": Action.WRITE}


class Table(Format):
    """Commas, semicolons, tabs or spaces may part the cells."""

    # A spreadsheet's errors, such as #REF!, are damaged cells and no comments.
    comment = re.compile(r"#(?![A-Z/0]+[!?]|N/A|##\W*[,;])")
    # What each cell is. Cells after these are passed over, if the format allows any.
    columns: ClassVar[tuple[str, ...]]
    has_further_columns: ClassVar[bool] = False
    # By the text of the cell "action", in lower case.
    actions: ClassVar[Mapping[str, Action]]

    @abstractmethod
    def place(self, cells: list[str]) -> tuple[int, str, int, int]:
        """Return a row's nanoseconds, its device, and its offset and length in bytes."""

    def fits(self, cells: list[str]) -> bool:
        """Say whether the first row is of this format."""
        count = len(self.columns)
        is_as_long = len(cells) == count or (self.has_further_columns and len(cells) > count)
        return is_as_long and cells[self.columns.index("action")].lower() in self.actions

    def delimiter(self) -> str:
        lines = [line for _, line in islice(self.lines(), _MOST_HEADINGS + 1)]
        return next((each for each in _DELIMITERS if any(each in line for line in lines)), " ")

    def _rows(self) -> Iterator[tuple[int, str, list[str]]]:
        delimiter = self.delimiter()
        for number, line in self.lines():
            if row := line.rstrip(delimiter):
                if '"' in row:
                    cells = next(csv.reader([row], delimiter=delimiter, skipinitialspace=True))
                else:
                    cells = row.split(delimiter if delimiter in ",;" else None)
                yield number, line, cells

    def recognises(self) -> bool:
        for _, _, cells in islice(self._rows(), _MOST_HEADINGS + 1):
            if not _is_heading(cells):
                return self.fits([cell.strip() for cell in cells])
        return False

    def requests(self) -> Iterator[Request]:
        actions, column, has_begun = self.actions, self.columns.index("action"), False
        for number, line, cells in self._rows():
            try:
                ns, target, offset, length = self.place(cells)
                action = actions[cells[column].strip().lower()]
            except (ValueError, LookupError, OverflowError) as error:
                # Files that were joined may each have had a heading.
                if _is_heading(cells) and (
                    self._names_columns(number, line, cells) or not has_begun
                ):
                    continue
                cause = f", as {error}" if isinstance(error, _CellError) else ""
                raise refusal(number, line, f"is not {self._described()}{cause}") from None
            has_begun = True
            yield number, ns, target, action, offset, length

    def _described(self) -> str:
        return f"{self.name}'s {', '.join(self.columns)}"

    def _names_columns(self, number: int, line: str, names: list[str]) -> bool:
        """Say whether a line is the names of the columns. Refuse columns that have been moved."""
        found = [
            (column, meaning)
            for name, column in zip(names, self.columns, strict=False)
            for words, meaning in _MEANINGS.items()
            if len(names) >= len(self.columns) and re.search(words, name.strip().lower())
        ]
        if any(column != meaning for column, meaning in found):
            raise refusal(number, line, f"does not name {self._described()}")
        return bool(found)


class _CellError(ValueError):
    """Its message says what is wrong with a cell."""


def _is_heading(cells: list[str]) -> bool:
    """A title may have a number in it, but a request has several, even a damaged one."""
    return sum(bool(_NUMBER.match(cell.strip())) for cell in cells) < _LEAST_NUMBERS


def whole(cell: str) -> int:
    """Read a count. A spreadsheet may have given it decimals."""
    try:
        return int(cell)
    except ValueError:
        if found := re.fullmatch(r"\s*(\d+)[.,]0{1,2}\s*", cell):
            return int(found[1])
        hint = ", perhaps as a spreadsheet has rounded it" * bool(re.search(r"\d[eE]", cell))
        raise _CellError(f"{cell.strip()[:30]!r} is not a whole number{hint}") from None


def nanoseconds(seconds: str) -> int:
    """Read seconds, with a decimal point or a decimal comma."""
    return round(float(seconds.replace(",", ".")) * NS_PER_SECOND)
