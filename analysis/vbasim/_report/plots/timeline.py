# SPDX-License-Identifier: BSD-3-Clause
"""Draws a sweep's throughput over time."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from vbasim._report import labels
from vbasim._report.plots import details
from vbasim._report.plots.canvas import MOST_LEGEND_ENTRIES, canvas, group_thousands, title
from vbasim._results.point_folder import Point

_PS_PER_MS = 10**9


def draw(points: Sequence[Point], varied: Sequence[str], path: Path) -> None:
    """Plot each point that has a timeline, and mark its revocation."""
    titles = labels.of_points([point.config for point in points], varied or ["path"])
    lines = [
        (details.of_tenant(name, tenant.name, tenants), tenant, iops)
        for name, point in zip(titles, points, strict=True)
        if point.result and (tenants := point.result.tenants)
        for tenant in point.config.tenants
        if (iops := tenants.get(tenant.name, {}).get("timeline_iops"))
    ]
    with canvas(path, 7, 4.2) as figure:
        axes = figure.add_subplot()
        for name, config, iops in lines:
            step = config.number("workload.interval") / _PS_PER_MS
            edges = [index * step for index in range(len(iops) + 1)]
            axes.stairs(iops, edges, baseline=None, linewidth=1.5, label=labels.shortened(name))
        moments = {config["workload.revoke_at"] for _, config, _ in lines} - {"never"}
        for index, moment in enumerate(sorted(map(int, moments))):
            name = "" if index else "Another process opens the file"
            axes.axvline(moment / _PS_PER_MS, color="0.4", linestyle=":", label=name)
        axes.set(xlabel="Time (ms)", ylabel="Requests per second")
        axes.set_title(title("Throughput over time", points))
        axes.set_ylim(0, axes.get_ylim()[1] * 1.05)
        group_thousands(axes.yaxis)
        axes.grid(alpha=0.3)
        if len(lines) <= MOST_LEGEND_ENTRIES:
            axes.legend(loc="lower left", fontsize="small")
