# SPDX-License-Identifier: BSD-3-Clause
"""Draws a sweep's mean latency."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vbasim._config.keys import parameter
from vbasim._config.units import PS_PER_NS
from vbasim._config.values import TRANSLATION_LATENCY
from vbasim._report import findings, labels, wording
from vbasim._report.findings import Curve
from vbasim._report.plots import series
from vbasim._report.plots.canvas import canvas, group_thousands, title
from vbasim._results.point_folder import Point

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PANELS = 6
_TITLE_WIDTH = 50
_FIGURES = {"mean": "Mean", "p99": "99th percentile of"}


def draw(
    points: Sequence[Point], varied: Sequence[str], curves: Sequence[Curve], path: Path
) -> None:
    """Plot against translation latency if it varies, and else against the longest axis."""
    finished = [point for point in points if point.result]
    panels = curves if len(curves) <= _MOST_PANELS else ()
    columns = min(max(len(panels), 1), 3)
    lines = -(-max(len(panels), 1) // columns)
    across = TRANSLATION_LATENCY if panels else _longest_axis(finished, varied)
    names = labels.of_points([curve.config for curve in panels], findings.other_keys(varied))
    with canvas(path, max(5.2 * columns, 7), 4.2 * lines) as figure:
        first = figure.add_subplot(lines, columns, 1)
        for index, curve in enumerate(panels):
            axes = figure.add_subplot(lines, columns, index + 1, sharey=first) if index else first
            _draw_curve(axes, curve)
            axes.set_title(textwrap.fill(labels.shortened(names[index]), _TITLE_WIDTH))
        if not panels:
            means = [(point.config, point.mean()) for point in finished]
            series.draw(first, means, across, varied)
        for axes in figure.axes:
            axes.set_ylabel("Mean latency (ns)")
            axes.grid(alpha=0.3)
        if panels:
            first.set_ylim(0, first.get_ylim()[1] * 1.05)
        figure.suptitle(title(f"Mean latency against {labels.of_key(across)}", points))


def _draw_curve(axes: Axes, curve: Curve) -> None:
    bypassd, kernel = (wording.VALUES["path"][name] for name in ("bypassd", "sync"))
    link = curve.config.number("pcie.round_trip") / PS_PER_NS
    axes.axvspan(0, link, color="0.92", label="Idealised: below the PCIe round trip")
    measured = sorted((curve.pinned | curve.probes).items())
    axes.plot([x for x, _ in measured], [y for _, y in measured], color="C0")
    axes.plot(list(curve.pinned), list(curve.pinned.values()), "o", color="C0", label=bypassd)
    if curve.modelled and (round_trip := findings.modelled_round_trip(curve)):
        mean = curve.modelled.mean()
        axes.plot(
            round_trip, mean, "*", color="C2", markersize=13, label=f"{bypassd}, modelled walk"
        )
    if curve.sync is not None:
        axes.axhline(curve.sync, color="C3", linestyle="--", label=kernel)
        if (level := curve.crossover()) is not None:
            axes.plot(level, curve.sync, "D", color="k", label=f"Break-even at {level:,.0f} ns")
    axes.set_xlabel("Translation latency (ns)")
    group_thousands(axes.xaxis)
    group_thousands(axes.yaxis)
    axes.legend(loc="lower right", fontsize="small")


def _longest_axis(points: Sequence[Point], varied: Sequence[str]) -> str:
    """Prefer a key of numbers to one of words, and either to the seed."""

    def merit(key: str) -> tuple[bool, bool, bool, int]:
        count = len({point.config[key] for point in points})
        return count > 1, key != "seed", bool(parameter(key).limits), count

    return max(varied or ["path"], key=merit)


def against(key: str) -> str:
    return f"Latency against {labels.of_key(key)}"


def draw_against(points: Sequence[Point], varied: Sequence[str], key: str, path: Path) -> None:
    """Plot the mean and the 99th percentile against one key."""
    with canvas(path, 10.4, 4.6) as figure:
        for axes, (name, words) in zip(figure.subplots(1, 2), _FIGURES.items(), strict=True):
            values = [(p.config, p.result.latency_ns[name]) for p in points if p.result]
            series.draw(axes, values, key, varied)
            axes.set_ylabel(f"{words} latency (ns)")
        figure.suptitle(title(against(key), points))
