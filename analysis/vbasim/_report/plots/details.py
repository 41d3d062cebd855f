# SPDX-License-Identifier: BSD-3-Clause
"""Draws what lies behind a sweep's means: the stages, the tails and the caches' hit rates."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from vbasim._report import labels
from vbasim._report.plots.canvas import canvas, group_thousands, over_seeds, title
from vbasim._results.columns import named_tenants
from vbasim._results.hit_rates import hit_rates
from vbasim._results.point_folder import Point
from vbasim._results.result_file import STAGES, Result, by_tenant

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROWS = 40
_MOST_TAILS = 20
ROW_INCHES = 0.26
_LONGEST_IN_TWO_COLUMNS = 70
_DASHES = ("-", "--")


def _title(subject: str, points: Sequence[Point], count: int, most: int) -> str:
    return title(subject, points) + (f" (the first {most} of {count})" if count > most else "")


def _pooled(
    points: Sequence[Point],
    varied: Sequence[str],
    of: Callable[[Result], Mapping[str, float] | None],
) -> dict[str, dict[str, float]]:
    """Return the means over seeds of some figures, for each point and tenant that has them."""
    found: dict[str, list[Mapping[str, float]]] = {}
    for name, group in over_seeds(points, varied).items():
        for result in (point.result for point in group if point.result):
            for tenant, own in by_tenant(result).items():
                if figures := of(own):
                    found.setdefault(of_tenant(name, tenant, result.tenants), []).append(figures)
    return {
        name: {key: fmean(each[key] for each in seeds if key in each) for key in seeds[0]}
        for name, seeds in found.items()
    }


def of_tenant(point: str, tenant: str, tenants: Mapping[str, Any] | None) -> str:
    """Name a tenant of a point."""
    return ", ".join(filter(None, [point, f"tenant {tenant}" * bool(named_tenants(tenants))]))


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), list(map(labels.shortened, names)), fontsize="x-small")
    axes.set_ylim(len(names) - 0.4, -0.6)


def breakdowns(points: Sequence[Point], varied: Sequence[str]) -> dict[str, dict[str, float]]:
    return _pooled(points, varied, lambda result: result.breakdown_ns)


def stack_bars(axes: Axes, rows: Sequence[Mapping[str, float]], names: Mapping[str, str]) -> None:
    """Draw a bar for each row, of those parts that any row has. A part keeps its colour."""
    left = [0.0] * len(rows)
    for index, (part, name) in enumerate(names.items()):
        if any(part in row for row in rows):
            widths = [row.get(part, 0) for row in rows]
            style: dict[str, Any] = {"color": f"C{index}", "edgecolor": "white", "lw": 0.5}
            axes.barh(range(len(rows)), widths, left=left, label=name, **style)
            left = [start + width for start, width in zip(left, widths, strict=True)]


def stack(axes: Axes, rows: Sequence[tuple[str, Mapping[str, float]]]) -> None:
    """Draw a bar of stages for each row."""
    stack_bars(axes, [row for _, row in rows], {stage: labels.of_stage(stage) for stage in STAGES})
    name_rows(axes, [name for name, _ in rows])
    axes.set_xlabel("Mean latency (ns)")
    axes.locator_params("x", nbins=5)
    group_thousands(axes.xaxis)


def draw_stages(points: Sequence[Point], varied: Sequence[str], path: Path) -> bool:
    """Each of the `draw_` functions here returns whether there was anything to draw."""
    rows = list(breakdowns(points, varied).items())
    if rows:
        with canvas(path, 9, 1.6 + ROW_INCHES * len(rows[:MOST_ROWS])) as figure:
            figure.suptitle(_title("Latency by stage", points, len(rows), MOST_ROWS))
            stack(figure.add_subplot(), rows[:MOST_ROWS])
            figure.legend(loc="outside lower center", ncols=len(STAGES), fontsize="small")
    return bool(rows)


def draw_tails(points: Sequence[Point], varied: Sequence[str], path: Path) -> bool:
    lines = list(_pooled(points, varied, lambda result: result.quantiles_ns).items())
    if not lines:
        return False
    with canvas(path, 9, 4.2 + 0.1 * len(lines[:_MOST_TAILS])) as figure:
        axes = figure.add_subplot(title=_title("Tail latency", points, len(lines), _MOST_TAILS))
        for index, (name, quantiles) in enumerate(lines[:_MOST_TAILS]):
            shown = {1 - float(share): ns for share, ns in quantiles.items() if share != "1"}
            style = {"color": f"C{index}", "linestyle": _DASHES[index // 10], "marker": "."}
            axes.plot(list(shown.values()), list(shown), label=labels.shortened(name), **style)  # type: ignore[arg-type]
        low, high = axes.dataLim.intervalx
        axes.set(xlabel="Latency (ns)", ylabel="Share of requests that take longer", yscale="log")
        axes.set_xscale("log" if high > 20 * low > 0 else "linear")
        group_thousands(axes.xaxis)
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axes.grid(alpha=0.3)
        columns = 2 if max(len(name) for name, _ in lines) <= _LONGEST_IN_TWO_COLUMNS else 1
        figure.legend(loc="outside lower center", ncols=columns, fontsize="x-small")
    return True


def draw_hit_rates(points: Sequence[Point], varied: Sequence[str], path: Path) -> bool:
    every = list(_pooled(points, varied, lambda result: hit_rates(result.stats)).items())
    rows = every[:MOST_ROWS]
    caches = list(dict.fromkeys(cache for _, rates in rows for cache in rates))
    if not rows:
        return False
    with canvas(path, 5 + 2 * len(caches), 1.6 + ROW_INCHES * len(rows)) as figure:
        panels = figure.subplots(1, len(caches), sharey=True, squeeze=False)[0]
        for axes, cache in zip(panels, caches, strict=True):
            known = {n: 100 * rates[cache] for n, (_, rates) in enumerate(rows) if cache in rates}
            bars = axes.barh(list(known), list(known.values()))
            axes.bar_label(bars, fmt="%.1f", fontsize="x-small", padding=2)
            axes.set(title=cache, xlabel="Hit rate (%)", xlim=(0, 122), xticks=[0, 50, 100])
        name_rows(panels[0], [name for name, _ in rows])
        figure.suptitle(_title("Cache hit rates", points, len(every), MOST_ROWS))
    return True
