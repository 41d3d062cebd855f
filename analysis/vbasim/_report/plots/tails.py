# SPDX-License-Identifier: BSD-3-Clause
"""Draws the share of requests that take longer than each latency, as small multiples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from vbasim._report import labels
from vbasim._report.plots import details, styles
from vbasim._report.plots.canvas import Frame, Plot, group_thousands, over_seeds, title
from vbasim._report.plots.multiples import Multiples, Panels
from vbasim._report.plots.place import Place
from vbasim._results.point_folder import Point

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

TITLE = "Tail latency"

_WIDE = 20


def plot(points: Sequence[Point], varied: Sequence[str]) -> Plot | None:
    keys = [key for key in varied if key != "seed"]
    groups = list(over_seeds(points, varied).values())
    places = [Place({k: g[0].config[k] for k in keys if g[0].config.applies(k)}) for g in groups]
    multiples = Multiples.of(places, keys)
    lines = [
        (place, details.of_tenant(name, tenant, tenants), own["path"], _means(group, tenant))
        for place, name, group in zip(
            places, labels.of_points(places, multiples.line_keys), groups, strict=True
        )
        if group[0].result and (tenants := group[0].result.tenants)
        for tenant, own in tenants.items()
        if own["quantiles_ns"]
    ]
    if not lines:
        return None
    panels = Panels(multiples)

    def draw(figure: FigureBase) -> None:
        looks = styles.Lines()
        for axes, panel in panels.add(figure, "Latency (ns)", "Requests that take longer"):
            for place, name, path, shown in lines:
                look = looks.of(name, path)
                if panel.agrees(place, multiples.panel_keys):
                    axes.plot(list(shown.values()), list(shown), label=name, markevery=3, **look)
            _scale(axes)

    frame = Frame(title(TITLE, points) + panels.cut(), (name for _, name, *_ in lines))
    return frame.around(panels.height(), draw)


def _means(seeds: Sequence[Point], tenant: str) -> Mapping[float, float]:
    """Return the mean latency over seeds, by the share of requests that take longer."""
    each = [
        p.result.tenants[tenant]["quantiles_ns"] for p in seeds if p.result and p.result.tenants
    ]
    shares = (share for share in each[0] if share != "1")
    return {1 - float(s): fmean(own[s] for own in each if s in own) for s in shares}


def _scale(axes: Axes) -> None:
    low, high = axes.dataLim.intervalx
    if not axes.lines:
        return
    if high > _WIDE * low > 0:
        axes.set_xscale("log")
    else:
        axes.set_xlim(0, 1.05 * high)
        axes.locator_params("x", nbins=3)
    axes.set_yscale("log")
    group_thousands(axes.xaxis)
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.yaxis.set_minor_formatter("")
    axes.grid()
