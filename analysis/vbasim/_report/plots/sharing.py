# SPDX-License-Identifier: BSD-3-Clause
"""Draws latency against offered load, and the tenants' shares of the drive."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from vbasim._config import keys
from vbasim._report import labels
from vbasim._report.plots import bars, details, styles
from vbasim._report.plots.canvas import Frame, Plot, group_thousands, over_seeds, title
from vbasim._report.plots.key_axis import is_wide
from vbasim._results.columns import named_tenants
from vbasim._results.point_folder import Point

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

LOAD = "Latency against offered load"
SHARES = "Each tenant's share of the drive"

_FIGURES = {"mean": "Mean latency (ns)", "p99": "p99 latency (ns)"}
_SHARED = {"iops": "requests", "bytes_per_second": "bytes"}

# By the load that is offered: the tenant's figures with each seed.
Line = dict[float, list[dict[str, Any]]]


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
            line.setdefault(offered, []).append(own)
    return lines


def load(points: Sequence[Point], varied: Sequence[str]) -> Plot | None:
    lines = _load_lines(points, varied)
    if not any(len(line) > 1 for line in lines.values()):
        return None

    def draw(figure: FigureBase) -> None:
        looks, panels = styles.Lines(), figure.subplots(2, sharex=True)
        for axes, (column, words) in zip(panels, _FIGURES.items(), strict=True):
            for name, line in lines.items():
                loads = sorted(line)
                means = [fmean(own["latency_ns"][column] for own in line[x]) for x in loads]
                axes.plot(loads, means, label=name, **looks.of(name, line[loads[0]][0]["path"]))
            if is_wide(list(axes.dataLim.intervaly)):
                axes.set_yscale("log")
            else:
                axes.set_ylim(0, 1.1 * axes.dataLim.y1)
            axes.set_ylabel(words)
            axes.locator_params("x", nbins=4)
            group_thousands(axes.xaxis)
            group_thousands(axes.yaxis)
            axes.grid()
        panels[-1].set_xlabel("Offered load (requests per second)")

    return Frame(title(LOAD, points), lines).around(3.2, draw)


def shares(points: Sequence[Point], varied: Sequence[str]) -> Plot | None:
    rows: dict[str, dict[str, float]] = {}
    for name, group in over_seeds(points, varied).items():
        seeds = [named_tenants(point.result.tenants) for point in group if point.result]
        for field, words in _SHARED.items() if seeds[0] else ():
            rates = {each: fmean(tenants[each][field] for tenants in seeds) for each in seeds[0]}
            rows[f"{name} ({words})"] = {k: 100 * r / sum(rates.values()) for k, r in rates.items()}
    names = {name: name for row in rows.values() for name in row}
    return bars.stacked(title(SHARES, points), rows, names, "Share (%)") if len(names) > 1 else None
