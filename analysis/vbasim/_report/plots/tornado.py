# SPDX-License-Identifier: BSD-3-Clause
"""Draws how far each key moves a figure, with the widest swing on top."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from vbasim._report import labels
from vbasim._report.plots import bars
from vbasim._report.plots.canvas import COLUMN, Frame, Plot, wrapped
from vbasim._report.plots.place import Place, Row, cell
from vbasim._results.sensitivity_file import RANKED_BY

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

_MOST_KEYS = 15
_LIGHT: dict[str, Any] = {"color": "white", "edgecolor": "0.2", "linewidth": 0.4, "hatch": "//////"}
_DARK: dict[str, Any] = {"color": "0.35", "edgecolor": "0.2", "linewidth": 0.4}
# For each method: its axis, and the two columns that it draws.
_BARS = {
    "oat": (
        "Change (%)",
        {"figure_low": "At the lower value", "figure_high": "At the higher value"},
    ),
    "morris": (
        "Effect over the key's range, as a share of the figure",
        {"sigma": "Spread (sigma)", "mu_star": "Mean size (mu*)"},
    ),
    "sobol": ("Share of the variance", {"first_order": "Alone", "total": "With interactions"}),
}


def _name(row: Row) -> str:
    key = row["key"]
    ends = " to ".join(labels.amount(key, row[end]) for end in ("low", "high"))
    return f"{labels.capitalised(labels.of_key(key))}{' †' * bool(row['assumed'])}, {ends}"


def plot(every: Sequence[Row], study: Row, width: float = COLUMN) -> Plot:
    """`study` has the fields of sensitivity.json."""
    method = study["method"]
    axis_title, columns = _BARS[method]
    rows = [row for row in every if cell(row, RANKED_BY[method])] or every
    if method == "oat":
        rows = sorted(
            rows,
            key=lambda row: (
                -abs(_length(row, "figure_high", study) - _length(row, "figure_low", study))
            ),
        )
    rows = rows[:_MOST_KEYS]
    places = bars.Rows(list(map(_name, rows)), width=width)

    def draw(figure: FigureBase) -> None:
        axes = figure.add_subplot(xlabel=wrapped(axis_title, width))
        for number, (column, look) in enumerate(zip(columns, (_LIGHT, _DARK), strict=True)):
            tops = [top + number * bars.BAR_INCHES / 2 for top in places.tops]
            lengths = [_length(row, column, study) for row in rows]
            axes.barh(
                tops, lengths, bars.BAR_INCHES / 2, align="edge", label=columns[column], **look
            )
        _finish(axes, places, is_centred=method == "oat")

    subject = f"What moves the {labels.of_study(study)}"
    note = "† The default is assumed or fitted." * any(row["assumed"] for row in rows)
    note += f"\nThe other {len(every) - len(rows)} keys move it less." * (len(rows) < len(every))
    title = labels.titled(subject, [Place({"host": study["host"]})])
    frame = Frame(title, columns.values(), note.strip(), width)
    return frame.around(places.inches + bars.AXIS_INCHES, draw)


def _length(row: Row, column: str, study: Row) -> float:
    if (value := cell(row, column)) is None:
        return 0
    return float(100 * (value / study["figure"] - 1) if study["method"] == "oat" else value)


def _finish(axes: Axes, places: bars.Rows, *, is_centred: bool) -> None:
    places.name(axes)
    if is_centred:
        reach = 1.05 * max(map(abs, axes.dataLim.intervalx)) or 1
        axes.set_xlim(-reach, reach)
        axes.spines["left"].set_visible(False)
        axes.vlines(
            [0] * len(places.tops),
            places.tops,
            [t + bars.BAR_INCHES for t in places.tops],
            "0.2",
            linewidth=0.5,
        )
