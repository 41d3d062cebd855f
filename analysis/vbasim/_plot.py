# SPDX-License-Identifier: BSD-3-Clause
"""Draws a sweep's mean latency."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _findings
from ._config import PS_PER_NS, Config, export
from ._findings import Curve
from ._keys import PARAMETERS
from ._points import Point, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Users' text is never taken for a formula.
STYLE: dict[Any, Any] = {"text.parse_math": False}

_MOST_PANELS = 6
# Values that span more than this ratio get a logarithmic axis.
_WIDE = 30
_LONG_LABEL = 36
_MOST_LEVEL_TICKS = 6
MOST_LEGEND_ENTRIES = 12
_UNITS = {"time": " (ns)", "size": " (bytes)", "frequency": " (Hz)", "bandwidth": " (bytes/s)"}


def draw(
    points: Sequence[Point], varied: Sequence[str], curves: Sequence[Curve], path: Path
) -> None:
    """Plot against translation latency if it varies, and else against the longest axis."""
    # It takes longer to import than a small run takes.
    import matplotlib  # noqa: PLC0415
    from matplotlib.figure import Figure  # noqa: PLC0415

    finished = [point for point in points if point.result]
    panels = curves if len(curves) <= _MOST_PANELS else ()
    columns = min(max(len(panels), 1), 3)
    lines = -(-max(len(panels), 1) // columns)
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(max(5.2 * columns, 7), 4.2 * lines), layout="constrained")
        first = figure.add_subplot(lines, columns, 1)
        for index, curve in enumerate(panels):
            axes = figure.add_subplot(lines, columns, index + 1, sharey=first) if index else first
            _draw_curve(axes, curve)
        if not panels:
            means = [(point.config, point.mean()) for point in finished]
            draw_series(first, means, _longest_axis(finished, varied), varied)
        for axes in figure.axes:
            axes.set_ylabel("Mean latency (ns)")
            axes.grid(alpha=0.3)
        if first.get_yscale() == "linear":
            first.set_ylim(0, first.get_ylim()[1] * 1.05)
        hosts = sorted({str(point.config["host"]) for point in points})
        figure.suptitle(f"host = {', '.join(hosts)}")
        figure.savefig(path, dpi=150)


def _draw_curve(axes: Axes, curve: Curve) -> None:
    link = curve.config.number("pcie.round_trip") / PS_PER_NS
    axes.axvspan(0, link, color="0.92", label="idealised: below the link's round trip")
    measured = sorted((curve.pinned | curve.probes).items())
    axes.plot([x for x, _ in measured], [y for _, y in measured], color="C0")
    axes.plot(list(curve.pinned), list(curve.pinned.values()), "o", color="C0", label="bypassd")
    if curve.modelled and (round_trip := _findings.modelled_round_trip(curve)):
        mean = curve.modelled.mean()
        axes.plot(round_trip, mean, "*", color="C2", markersize=13, label="bypassd, modelled walk")
    if curve.sync is not None:
        axes.axhline(curve.sync, color="C3", linestyle="--", label="sync")
        if (level := curve.crossover()) is not None:
            axes.plot(level, curve.sync, "D", color="k", label=f"level at {level:,.0f} ns")
    axes.set(title=curve.label, xlabel="VBA translation latency (ns)")
    axes.legend(loc="lower right", fontsize="small")


def _is_wide(values: Sequence[float]) -> bool:
    return bool(values) and _WIDE <= min(values) * _WIDE < max(values)


def _longest_axis(points: Sequence[Point], varied: Sequence[str]) -> str:
    numeric = [key for key in varied if PARAMETERS[key].limits]
    return max(numeric or varied or ["path"], key=lambda k: len({p.config[k] for p in points}))


def draw_series(
    axes: Axes, given: Sequence[tuple[Config, float | None]], across: str, varied: Sequence[str]
) -> None:
    """Plot values against one key, with a line for each combination of the others.

    A line with no values still takes a colour, so that panels of the same points agree.
    """
    others = [key for key in varied if key != across]
    names = list(dict.fromkeys(label(config, others) for config, _ in given))
    values = [(config, value) for config, value in given if value is not None]
    applicable = [config for config, _ in values if config.applies(across)]
    as_numbers = not any(isinstance(config[across], str | bool) for config in applicable)
    series: dict[str, list[tuple[Config, float]]] = {}
    for member in values:
        series.setdefault(label(member[0], others), []).append(member)

    for name, members in series.items():
        colour = f"C{names.index(name)}"
        if not members[0][0].applies(across):
            axes.axhline(members[0][1], color=colour, linestyle="--", label=name)
            continue
        if as_numbers:
            members.sort(key=lambda member: member[0].number(across))
        xs = [export(across, c[across]) if as_numbers else c.text(across) for c, _ in members]
        style = "o-" if PARAMETERS[across].limits else "o"
        axes.plot(xs, [value for _, value in members], style, color=colour, label=name)
    unit = _UNITS.get(PARAMETERS[across].kind.name, "") if as_numbers else ""
    if _is_wide([value for _, value in values]):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:,.0f}")
    if as_numbers and _is_wide([config.number(across) for config in applicable]):
        axes.set_xscale("log")
        ticks = {export(across, c[across]): c.text(across) for c in applicable}
        axes.set_xticks([float(x) for x in ticks], list(ticks.values()), fontsize="small")
        axes.tick_params("x", labelrotation=60 if len(ticks) > _MOST_LEVEL_TICKS else 0)
        axes.xaxis.minorticks_off()
        unit = ""
    axes.set_xlabel(across + unit)
    if any(series) and len(series) <= MOST_LEGEND_ENTRIES:
        axes.legend(
            fontsize="x-small",
            loc="upper center",
            bbox_to_anchor=(0.5, -0.24),
            ncols=2 if max(map(len, series)) < _LONG_LABEL else 1,
        )
