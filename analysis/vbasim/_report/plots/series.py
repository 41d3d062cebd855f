# SPDX-License-Identifier: BSD-3-Clause
"""Draws one figure of each point against one key, with a line for each setting of the others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from vbasim._config.config import Config
from vbasim._report import labels
from vbasim._report.plots import key_axis
from vbasim._report.plots.canvas import MOST_LEGEND_ENTRIES, group_thousands, legend_below
from vbasim._results.intervals import half_width
from vbasim_parameters.kinds import Value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Lines differ in their markers as well as their colours, so that they can be printed in grey.
MARKERS = "osD^vP*X<>ph"


def draw(
    axes: Axes, given: Sequence[tuple[Config, float | None]], across: str, varied: Sequence[str]
) -> None:
    """Plot the figures against the key `across`, with 95% intervals over seeds.

    A line with no values still takes a colour, so that panels of the same points agree.
    """
    others = [key for key in varied if key not in (across, "seed")]
    names = labels.of_points([config for config, _ in given], others)
    lines: dict[str, list[tuple[Config, float]]] = {name: [] for name in names}
    for name, (config, value) in zip(names, given, strict=True):
        if value is not None:
            lines[name].append((config, value))
    drawn = [(config, value) for config, value in given if value is not None]

    if not drawn:
        axes.text(0.5, 0.5, "No point has this figure", ha="center")
        axes.set(xticks=[], yticks=[])
        return

    places = key_axis.places([config for config, _ in drawn], across)
    for index, (name, members) in enumerate(lines.items()):
        if members:
            _draw_line(axes, labels.shortened(name), index, members, across, places)
    key_axis.label(axes, [config for config, _ in drawn], across)
    if key_axis.is_wide([value for _, value in drawn]):
        axes.set_yscale("log")
    else:
        axes.set_ylim(min(0, axes.get_ylim()[0]), axes.get_ylim()[1] * 1.05)
    group_thousands(axes.yaxis)
    axes.grid(alpha=0.3)
    shown = [name for name, members in lines.items() if members]
    if any(shown) and len(shown) <= MOST_LEGEND_ENTRIES:
        legend_below(axes)


def _draw_line(
    axes: Axes,
    name: str,
    index: int,
    members: list[tuple[Config, float]],
    across: str,
    places: Mapping[Value, float],
) -> None:
    colour = f"C{index}"
    if not members[0][0].applies(across):
        axes.axhline(fmean(y for _, y in members), color=colour, linestyle="--", label=name)
        return
    samples: dict[float, list[float]] = {}
    for config, value in sorted(members, key=lambda member: places[member[0][across]]):
        samples.setdefault(places[config[across]], []).append(value)
    errors = [half_width(each) or 0 for each in samples.values()]
    axes.errorbar(
        list(samples),
        [fmean(each) for each in samples.values()],
        errors if any(errors) else None,
        fmt=MARKERS[index % len(MARKERS)] + ("-" if key_axis.are_numbers(places) else ""),
        capsize=3,
        color=colour,
        label=name,
    )
