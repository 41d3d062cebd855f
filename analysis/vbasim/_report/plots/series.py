# SPDX-License-Identifier: BSD-3-Clause
"""Draws a figure of each point against one key."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from vbasim._config.config import Config, export
from vbasim._config.keys import PARAMETERS
from vbasim._report.plots.canvas import MOST_LEGEND_ENTRIES, shortened
from vbasim._results.intervals import half_width
from vbasim._results.point_folder import label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Values that span more than this ratio get a logarithmic axis.
_WIDE = 30
_LONG_LABEL = 36
_MOST_LEVEL_TICKS = 6
_MOST_TICKS = 16
# Lines differ in more than colour, for print.
_MARKERS = "osD^vP*X<>ph"
_UNITS = {"time": " (ns)", "size": " (bytes)", "frequency": " (Hz)", "bandwidth": " (bytes/s)"}


def _is_wide(values: Sequence[float]) -> bool:
    return bool(values) and _WIDE <= min(values) * _WIDE < max(values)


def draw(
    axes: Axes, given: Sequence[tuple[Config, float | None]], across: str, varied: Sequence[str]
) -> None:
    """Plot a line for each combination of the other keys, with 95% intervals over seeds.

    A line with no values still takes a colour, so that panels of the same points agree.
    """
    others = [key for key in varied if key not in (across, "seed")]
    names = {name: n for n, name in enumerate(dict.fromkeys(label(c, others) for c, _ in given))}
    values = [(config, value) for config, value in given if value is not None]
    applicable = [config for config, _ in values if config.applies(across)]
    as_numbers = not any(isinstance(config[across], str | bool) for config in applicable)
    series: dict[str, list[tuple[Config, float]]] = {}
    for member in values:
        series.setdefault(label(member[0], others), []).append(member)

    for name, members in series.items():
        _draw_line(axes, shortened(name), names[name], members, across, as_numbers)
    unit = _UNITS.get(PARAMETERS[across].kind.name, "") if as_numbers else ""
    if _is_wide([value for _, value in values]):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:,.0f}")
    else:
        axes.set_ylim(min(0, axes.get_ylim()[0]), axes.get_ylim()[1] * 1.05)
    ticks = {export(across, c[across]): c.text(across) for c in applicable}
    if as_numbers and _is_wide([config.number(across) for config in applicable]):
        axes.set_xscale("log")
        axes.xaxis.minorticks_off()
    if as_numbers and len(ticks) <= _MOST_TICKS and (not unit or axes.get_xscale() == "log"):
        axes.set_xticks([float(x) for x in ticks], list(ticks.values()), fontsize="small")
        axes.tick_params("x", labelrotation=60 if len(ticks) > _MOST_LEVEL_TICKS else 0)
        unit = ""
    axes.set_xlabel(across + unit)
    axes.grid(alpha=0.3)
    if any(series) and len(series) <= MOST_LEGEND_ENTRIES:
        axes.legend(
            fontsize="x-small",
            loc="upper center",
            bbox_to_anchor=(0.5, -0.24),
            ncols=2 if max(map(len, series)) < _LONG_LABEL else 1,
        )


def _draw_line(
    axes: Axes,
    name: str,
    index: int,
    members: list[tuple[Config, float]],
    across: str,
    as_numbers: bool,
) -> None:
    colour = f"C{index}"
    if not members[0][0].applies(across):
        axes.axhline(fmean(y for _, y in members), color=colour, linestyle="--", label=name)
        return
    if as_numbers:
        members = sorted(members, key=lambda member: member[0].number(across))
    samples: dict[object, list[float]] = {}
    for config, value in members:
        x = export(across, config[across]) if as_numbers else shortened(config.text(across))
        samples.setdefault(x, []).append(value)
    errors = [half_width(each) or 0 for each in samples.values()]
    axes.errorbar(
        list(samples),  # type: ignore[arg-type]
        [fmean(each) for each in samples.values()],
        errors if any(errors) else None,
        fmt=_MARKERS[index % len(_MARKERS)] + ("-" if as_numbers else ""),
        capsize=3,
        color=colour,
        label=name,
    )
