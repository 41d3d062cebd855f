# SPDX-License-Identifier: BSD-3-Clause
"""A horizontal axis that shows the values of one key: its scale, its ticks and its label."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from vbasim._config.keys import parameter
from vbasim._report import labels
from vbasim._report.labels import Settings
from vbasim._report.plots.canvas import CHARACTERS_PER_INCH, group_thousands
from vbasim_parameters.kinds import SIZE, Value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Values that span more than this ratio get a logarithmic axis.
_WIDE = 30
_MOST_TICKS = 8
_LONGEST_TICK = 24
_FEW, _SLANTED = 4, 13
_TICKS_PER_INCH = 2.2


def is_wide(values: Collection[float]) -> bool:
    return bool(values) and 0 < min(values) * _WIDE < max(values)


def are_numbers(values: Iterable[Value]) -> bool:
    return not any(isinstance(value, str | bool) for value in values)


def unit_for(key: str, values: Iterable[float]) -> tuple[str, int]:
    """Return the largest unit in which the greatest canonical value has at least two digits."""
    units, greatest = labels.units(key), max(values, default=0)
    return next((unit for unit in reversed(units) if greatest >= 10 * unit[1]), units[0])


class KeyAxis:
    """If any of the key's values is a word, all are evenly spaced."""

    def __init__(self, settings: Sequence[Settings], key: str, further: Iterable[int] = ()) -> None:
        """It must also have room for the `further` values, which get no ticks."""
        self._key, self._names = key, labels.of_values(settings, key)
        self.is_numeric = are_numbers(self._names)
        numbers = sorted(map(int, self._names)) if self.is_numeric else []
        reach = [*numbers, *further] if numbers else []
        self._values: list[Value] = [*(numbers or self._names)]
        self._unit, self._size = unit_for(key, reach)
        # Sizes are nearly always swept in powers of two.
        doubles = parameter(key).kind is SIZE and reach and min(reach) > 0
        self._is_log = (is_wide(numbers) and min(reach) > 0) or bool(doubles)
        is_short = len(self._values) <= _MOST_TICKS and (self._is_log or not self._unit)
        self.has_own_ticks = not numbers or (is_short and max(reach) <= 2 * max(numbers))

    def place(self, value: Value) -> float:
        return int(value) / self._size if self.is_numeric else self._values.index(value)

    def short(self, value: int) -> str:
        return f"{float(f'{value / self._size:.4g}'):,.10g} {self._unit}".rstrip()

    def title(self) -> str:
        """The unit stands in each tick if the ticks are the key's own values."""
        unit = f" ({self._unit})" if self._unit and not self.has_own_ticks else ""
        return labels.capitalised(labels.of_key(self._key)) + unit

    def set_up(self, axes: Axes, inches: float) -> None:
        if self._is_log:
            axes.set_xscale("log")
            axes.xaxis.minorticks_off()
        elif not self.is_numeric:
            axes.set_xlim(-0.5, len(self._values) - 0.5)
        if not self.has_own_ticks:
            if not self._is_log:
                axes.locator_params("x", nbins=max(int(inches * _TICKS_PER_INCH), 3))
            group_thousands(axes.xaxis)
            return
        places = list(map(self.place, self._values))
        if texts := self._side_by_side(inches):
            axes.set_xticks(places, texts)
        else:
            axes.set_xticks(
                places, self._slanted(), rotation=45, ha="right", rotation_mode="anchor"
            )

    def tick_inches(self, inches: float) -> float:
        """Return the height that the ticks' names need beyond one line."""
        if not self.has_own_ticks:
            return 0
        if texts := self._side_by_side(inches):
            return 0.11 * max(text.count("\n") for text in texts)
        return (
            0.7
            * max(len(line) for t in self._slanted() for line in t.split("\n"))
            / CHARACTERS_PER_INCH
        )

    def _slanted(self) -> list[str]:
        """Two lines of each fit only if there are few."""
        room = _SLANTED if len(self._values) <= _FEW else _LONGEST_TICK + 1
        return [textwrap.fill(text, room, break_on_hyphens=False) for text in self._texts()]

    def _texts(self) -> list[str]:
        return [labels.shortened(self._names[value], _LONGEST_TICK) for value in self._values]

    def _side_by_side(self, inches: float) -> list[str]:
        room = max(int(inches * CHARACTERS_PER_INCH / max(len(self._values), 1)), 1)
        if any(len(word) > room for text in self._texts() for word in text.split()):
            return []
        return [textwrap.fill(text, room, break_on_hyphens=False) for text in self._texts()]
