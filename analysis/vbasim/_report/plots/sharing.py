# SPDX-License-Identifier: BSD-3-Clause
"""Draws latency against offered load, and the tenants' shares of the drive."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from vbasim._config import keys
from vbasim._report import labels
from vbasim._report.plots import details
from vbasim._report.plots.canvas import (
    MOST_LEGEND_ENTRIES,
    canvas,
    group_thousands,
    over_seeds,
    title,
)
from vbasim._report.plots.key_axis import is_wide
from vbasim._report.plots.series import MARKERS
from vbasim._results.columns import named_tenants
from vbasim._results.point_folder import Point

LOAD = "Latency against offered load"
SHARES = "Each tenant's share of the drive"

_FIGURES = {"mean": "Mean latency (ns)", "p99": "99th percentile of latency (ns)"}
_SHARED = {"iops": "Share of requests (%)", "bytes_per_second": "Share of bytes (%)"}

Line = dict[float, list[dict[str, float]]]


def _load_lines(points: Sequence[Point], varied: Sequence[str]) -> dict[str, Line]:
    """Give each tenant a line for each setting of the keys other than the rates."""
    others = [key for key in varied if keys.split(key)[1] not in ("workload.rate", "seed")]
    names = labels.of_points([point.config for point in points], others or ["path"])
    lines: dict[str, Line] = {}
    for name, point in zip(names, points, strict=True):
        tenants = (point.result and point.result.tenants) or {}
        offered = sum(own["offered_iops"] or 0 for own in tenants.values())
        for tenant, own in tenants.items() if offered else ():
            line = lines.setdefault(details.of_tenant(name, tenant, tenants), {})
            line.setdefault(offered, []).append(own["latency_ns"])
    return lines


def draw_load(points: Sequence[Point], varied: Sequence[str], path: Path) -> bool:
    """Each of the `draw_` functions here returns whether there was anything to draw."""
    lines = _load_lines(points, varied)
    if not any(len(line) > 1 for line in lines.values()):
        return False
    with canvas(path, 10.4, 4.8) as figure:
        for axes, (figure_name, words) in zip(figure.subplots(1, 2), _FIGURES.items(), strict=True):
            for index, (name, line) in enumerate(lines.items()):
                means = [fmean(each[figure_name] for each in line[load]) for load in sorted(line)]
                marker = MARKERS[index % len(MARKERS)]
                axes.plot(sorted(line), means, marker=marker, label=labels.shortened(name))
            axes.set(xlabel="Offered load (requests per second)", ylabel=words)
            if is_wide(list(axes.dataLim.intervaly)):
                axes.set_yscale("log")
            else:
                axes.set_ylim(bottom=0)
            axes.locator_params("x", nbins=5)
            group_thousands(axes.xaxis)
            group_thousands(axes.yaxis)
            axes.grid(alpha=0.3)
        if len(lines) <= MOST_LEGEND_ENTRIES:
            handles = figure.axes[0].get_legend_handles_labels()
            figure.legend(*handles, loc="outside lower center", ncols=3, fontsize="x-small")
        figure.suptitle(title(LOAD, points))
    return True


def draw_shares(points: Sequence[Point], varied: Sequence[str], path: Path) -> bool:
    groups = {
        name: [named_tenants(point.result.tenants) for point in group if point.result]
        for name, group in over_seeds(points, varied).items()
    }
    rows = dict(list(groups.items())[: details.MOST_ROWS])
    names = list(dict.fromkeys(name for seeds in rows.values() for name in seeds[0]))
    if len(names) < 2:
        return False
    with canvas(path, 11, 1.8 + details.ROW_INCHES * len(rows)) as figure:
        panels = figure.subplots(1, 2, sharey=True)
        for axes, (field, words) in zip(panels, _SHARED.items(), strict=True):
            rates = [
                {name: fmean(tenants[name][field] for tenants in seeds) for name in seeds[0]}
                for seeds in rows.values()
            ]
            shares = [
                {name: 100 * r / sum(row.values()) for name, r in row.items()} for row in rates
            ]
            details.stack_bars(axes, shares, {name: name for name in names})
            axes.set(xlabel=words, xlim=(0, 100))
        details.name_rows(panels[0], list(rows))
        handles = panels[0].get_legend_handles_labels()
        figure.legend(*handles, loc="outside lower center", ncols=8, fontsize="small")
        figure.suptitle(title(SHARES, points))
    return True
