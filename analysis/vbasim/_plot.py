# SPDX-License-Identifier: BSD-3-Clause
"""Draws a sweep's mean latency."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _findings
from ._config import PS_PER_NS, export
from ._findings import Curve
from ._keys import PARAMETERS
from ._points import Point, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Users' text is never taken for a formula.
STYLE: dict[Any, Any] = {"text.parse_math": False}

_MOST_PANELS = 6
# Values that span more than this ratio get a logarithmic axis.
_WIDE = 100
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
            _draw_series(first, finished, varied)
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
    return bool(values) and 0 < min(values) * _WIDE < max(values)


def _draw_series(axes: Axes, points: Sequence[Point], varied: Sequence[str]) -> None:
    numeric = [key for key in varied if PARAMETERS[key].limits]
    across = max(numeric or varied or ["path"], key=lambda k: len({p.config[k] for p in points}))
    applicable = [point for point in points if point.config.applies(across)]
    as_numbers = not any(isinstance(p.config[across], str | bool) for p in applicable)
    series: dict[str, list[Point]] = {}
    for point in points:
        series.setdefault(label(point.config, [k for k in varied if k != across]), []).append(point)

    for index, (name, members) in enumerate(series.items()):
        colour = f"C{index}"
        if not members[0].config.applies(across):
            axes.axhline(members[0].mean(), color=colour, linestyle="--", label=name)
            continue
        if as_numbers:
            members.sort(key=lambda point: point.config.number(across))
        xs = [
            export(across, p.config[across]) if as_numbers else p.config.text(across)
            for p in members
        ]
        means = [point.mean() for point in members]
        axes.plot(xs, means, "o-" if as_numbers else "o", color=colour, label=name)
    unit = _UNITS.get(PARAMETERS[across].kind.name, "") if as_numbers else ""
    if _is_wide([point.mean() for point in points]):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:,.0f}")
    if as_numbers and _is_wide([point.config.number(across) for point in applicable]):
        axes.set_xscale("log")
        ticks = {export(across, p.config[across]): p.config.text(across) for p in applicable}
        axes.set_xticks([float(x) for x in ticks], list(ticks.values()), fontsize="small")
        axes.xaxis.minorticks_off()
        unit = ""
    axes.set_xlabel(across + unit)
    if any(series) and len(series) <= MOST_LEGEND_ENTRIES:
        axes.legend(fontsize="x-small", loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2)
