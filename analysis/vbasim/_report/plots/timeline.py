# SPDX-License-Identifier: BSD-3-Clause
"""Draws a sweep's throughput over time."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from vbasim._report.plots.canvas import MOST_LEGEND_ENTRIES, canvas, hosts, shortened
from vbasim._results.point_folder import Point, label

_PS_PER_MS = 10**9


def draw(points: Sequence[Point], varied: Sequence[str], path: Path) -> None:
    """Plot each point that has a timeline, and mark its revocation."""
    lines = [(p.config, iops) for p in points if p.result and (iops := p.result.timeline_iops)]
    with canvas(path, 7, 4.2) as figure:
        axes = figure.add_subplot()
        for config, iops in lines:
            step = config.number("workload.interval") / _PS_PER_MS
            edges = [index * step for index in range(len(iops) + 1)]
            name = shortened(label(config, varied or ["path"]))
            axes.stairs(iops, edges, baseline=None, linewidth=1.5, label=name)
        moments = {config["workload.revoke_at"] for config, _ in lines} - {"never"}
        for index, moment in enumerate(sorted(map(int, moments))):
            name = "" if index else "another process opens the file"
            axes.axvline(moment / _PS_PER_MS, color="0.4", linestyle=":", label=name)
        axes.set(xlabel="Time (ms)", ylabel="Requests per second")
        axes.set_title(hosts(points))
        axes.set_ylim(0, axes.get_ylim()[1] * 1.05)
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.grid(alpha=0.3)
        if len(lines) <= MOST_LEGEND_ENTRIES:
            axes.legend(loc="lower left", fontsize="small")
