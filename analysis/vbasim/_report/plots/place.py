# SPDX-License-Identifier: BSD-3-Clause
"""A row of a table, as the settings that say where it lies in a plot."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from vbasim._config import keys
from vbasim_parameters.kinds import Value

Row = Mapping[str, Any]


def cell(row: Row, column: str) -> Any:
    """Return None for an empty cell, which a DataFrame has as NaN."""
    value = row.get(column)
    return None if value != value else value


@dataclass(frozen=True)
class Place:
    """It has only the keys that apply to it."""

    values: Mapping[str, Value]

    @classmethod
    def of(cls, row: Row, among: Iterable[str], fixed: Row) -> Place:
        given = {**fixed, **{key: cell(row, key) for key in among}}
        return cls({key: keys.imported(key, v) for key, v in given.items() if v is not None})

    def __getitem__(self, key: str) -> Value:
        return self.values[key]

    def applies(self, key: str) -> bool:
        return key in self.values

    def text(self, key: str) -> str:
        return keys.parameter(key).show(self[key])

    def agrees(self, other: Place, among: Iterable[str]) -> bool:
        """Say whether none of these keys has one value here and another there."""
        return all(self[k] == other[k] for k in among if self.applies(k) and other.applies(k))
