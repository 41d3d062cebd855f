# SPDX-License-Identifier: BSD-3-Clause
"""Figures and break-evens from the tables that vbasim returns."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from vbasim._base.errors import InputError
from vbasim._machine import plugins
from vbasim._report.plots import of_rows, tornado
from vbasim._report.plots.canvas import COLUMN
from vbasim._report.plots.series import Series
from vbasim._results import crossovers as break_evens
from vbasim._results.load import load

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_WIDTHS = (2, 20)


def _opened(table: Any, *kinds: str) -> pd.DataFrame:
    found: Any = load(table) if isinstance(table, str | os.PathLike) else table
    if getattr(found, "attrs", {}).get("kind") not in kinds:
        raise InputError(f"this needs a table of vbasim's, with its attrs: {' or '.join(kinds)}")
    return found  # type: ignore[no-any-return]


def crossovers(table: pd.DataFrame | str | os.PathLike[str]) -> pd.DataFrame:
    """Return the rows of crossovers.csv, from a sweep's table or its directory."""
    return break_evens.frame(_opened(table, "sweep").attrs["crossovers"])


def plot(
    table: pd.DataFrame | str | os.PathLike[str],
    x: str | None = None,
    y: str | None = None,
    *,
    part: str | None = None,
    width: float = COLUMN,
) -> Figure:
    """Return the matplotlib figure of a table from `sweep`, `crossovers` or `sensitivity`.

    Only the rows that the table still has are drawn. `x` is a varied key, and `y` any column of a
    sweep's numbers. `part` chooses among a sweep's parts. `width` is in inches.
    """
    plugins.load_named()
    frame = _opened(table, "sweep", "crossovers", "sensitivity")
    if not _WIDTHS[0] <= width <= _WIDTHS[1]:
        raise InputError(f"width={width}: must be from {_WIDTHS[0]} to {_WIDTHS[1]} inches")
    # An index that is made of columns still says where each row lies.
    whole = frame.reset_index(drop=not any(frame.index.names))
    rows: list[Any] = whole.astype(object).where(whole.notna(), None).to_dict("records")
    if not rows:
        raise InputError("the table has no rows to plot")
    if frame.attrs["kind"] == "sensitivity":
        return tornado.plot(rows, frame.attrs["study"], width).figure()
    if frame.attrs["kind"] == "crossovers":
        _require(x, [*break_evens.other_keys(rows[0]), "path"], "x")
        series = of_rows.of_break_evens(rows, x or "")
    else:
        series = _of_sweep(
            of_rows.Table(rows, {str(k): v for k, v in frame.attrs.items()}), x, y, part
        )
    if not series:
        raise InputError("no row of the table has a figure to plot")
    return series.plot(width).figure()


def _require(given: str | None, known: list[str], name: str) -> None:
    if given is not None and given not in known:
        raise InputError(f"{name}={given}: is not one of {', '.join(known) or 'any'}")


def _of_sweep(
    table: of_rows.Table, x: str | None, y: str | None, part: str | None
) -> Series | None:
    parts = {each["name"]: each for each in table.outline["parts"]}
    if lost := [
        key for key in (*table.varied(), *["part"] * bool(parts)) if key not in table.rows[0]
    ]:
        raise InputError(f"the table has lost the column {lost[0]}, which tells its rows apart")
    _require(part, list(parts), "part")
    across, metric = table.usual_axes()
    if parts:
        chosen = parts[part or table.rows[0]["part"]]
        table = table.of_part(chosen["name"])
        across, metric = chosen.get("x") or table.usual_axes()[0], chosen["metrics"][0]
    _require(x, table.varied(), "x")
    if y is not None and not all(
        isinstance(row.get(y, ""), int | float | None) for row in table.rows
    ):
        raise InputError(f"y={y}: is not a column of numbers")
    return table.series(x or across, y or metric)
