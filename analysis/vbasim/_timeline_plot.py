# SPDX-License-Identifier: BSD-3-Clause
"""Draws a sweep's throughput over time."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ._plot import MOST_LEGEND_ENTRIES, STYLE
from ._points import Point, label

_PS_PER_MS = 10**9


def draw(points: Sequence[Point], varied: Sequence[str], path: Path) -> None:
    """Plot each point that has a timeline, and mark its revocation."""
    # It takes longer to import than a small run takes.
    import matplotlib  # noqa: PLC0415
    from matplotlib.figure import Figure  # noqa: PLC0415

    lines = [(p.config, iops) for p in points if p.result and (iops := p.result.timeline_iops)]
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7, 4.2), layout="constrained")
        axes = figure.add_subplot()
        for config, iops in lines:
            step = config.number("workload.interval") / _PS_PER_MS
            edges = [index * step for index in range(len(iops) + 1)]
            name = label(config, varied or ["path"])
            axes.stairs(iops, edges, baseline=None, linewidth=1.5, label=name)
        moments = {config["workload.revoke_at"] for config, _ in lines} - {"never"}
        for index, moment in enumerate(sorted(map(int, moments))):
            name = "" if index else "another process opens the file"
            axes.axvline(moment / _PS_PER_MS, color="0.4", linestyle=":", label=name)
        hosts = sorted({str(config["host"]) for config, _ in lines})
        axes.set(xlabel="Time (ms)", ylabel="Requests per second")
        axes.set_title(f"host = {', '.join(hosts)}")
        axes.set_ylim(0, axes.get_ylim()[1] * 1.05)
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.grid(alpha=0.3)
        if len(lines) <= MOST_LEGEND_ENTRIES:
            axes.legend(loc="lower left", fontsize="small")
        figure.savefig(path, dpi=150)
