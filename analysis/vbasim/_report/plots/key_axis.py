# SPDX-License-Identifier: BSD-3-Clause
"""A horizontal axis that shows the values of one key: its scale, its ticks and its label."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from vbasim._config.config import Config
from vbasim._config.keys import parameter
from vbasim._report import labels
from vbasim._report.plots.canvas import group_thousands
from vbasim_parameters.kinds import SIZE, Value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Values that span more than this ratio get a logarithmic axis.
_WIDE = 30
_MOST_TICKS = 16
# A panel has room for about this many characters of tick labels side by side.
_CHARACTERS_ACROSS = 56
_LONGEST_TICK = 36


def is_wide(values: Collection[float]) -> bool:
    return bool(values) and _WIDE <= min(values) * _WIDE < max(values)


def are_numbers(values: Iterable[Value]) -> bool:
    return not any(isinstance(value, str | bool) for value in values)


def _unit(key: str, values: Iterable[Value]) -> tuple[str, int]:
    """Return the largest unit in which the greatest value has at least two digits."""
    units, greatest = labels.units(key), max(map(int, values), default=0)
    return next((unit for unit in reversed(units) if greatest >= 10 * unit[1]), units[0])


def places(configs: Sequence[Config], key: str) -> dict[Value, float]:
    """Return where each of a key's values lies. If any is a word, all are evenly spaced."""
    values = list(dict.fromkeys(config[key] for config in configs if config.applies(key)))
    if not are_numbers(values):
        return {value: index for index, value in enumerate(values)}
    _, size = _unit(key, values)
    return {value: int(value) / size for value in sorted(values, key=int)}


def label(axes: Axes, configs: Sequence[Config], key: str) -> None:
    """Set up the axis. The unit stands in each tick if the ticks are the key's own values."""
    where, names = places(configs, key), labels.of_values(configs, key)
    title = labels.capitalised(labels.of_key(key))
    if are_numbers(where):
        numbers, (unit, _) = list(map(int, where)), _unit(key, where)
        # Sizes are nearly always swept in powers of two.
        doubles = parameter(key).kind is SIZE and 0 not in numbers and len(where) <= _MOST_TICKS
        is_log = is_wide(numbers) or doubles
        if is_log:
            axes.set_xscale("log")
            axes.xaxis.minorticks_off()
        if len(where) > _MOST_TICKS or (unit and not is_log):
            axes.set_xlabel(f"{title} ({unit})" if unit else title)
            group_thousands(axes.xaxis)
            return
    else:
        axes.set_xlim(-0.5, len(where) - 0.5)
    axes.set_xlabel(title)
    _set_ticks(axes, list(where.values()), [names[value] for value in where])


def _set_ticks(axes: Axes, where: Sequence[float], names: Sequence[str]) -> None:
    """Wrap the names to fit side by side, or else slant them."""
    room = max(_CHARACTERS_ACROSS // max(len(names), 1) - 1, 1)
    names = [labels.shortened(name, _LONGEST_TICK) for name in names]
    if all(len(word) <= room for name in names for word in name.split()):
        wrapped = [textwrap.fill(name, room, break_on_hyphens=False) for name in names]
        axes.set_xticks(where, wrapped, fontsize="small")
    else:
        axes.set_xticks(
            where, names, fontsize="small", rotation=45, ha="right", rotation_mode="anchor"
        )
