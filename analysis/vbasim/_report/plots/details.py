# SPDX-License-Identifier: BSD-3-Clause
"""Draws what lies behind a sweep's means: the stages, the tails and the caches' hit rates."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from vbasim._report import labels
from vbasim._report.plots.canvas import canvas, group_thousands, over_seeds, title
from vbasim._results.hit_rates import hit_rates
from vbasim._results.point_folder import Point
from vbasim._results.result_file import STAGES, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 40
_MOST_TAILS = 20
_ROW_INCHES = 0.26
_LONGEST_IN_TWO_COLUMNS = 70
_DASHES = ("-", "--")


def _title(subject: str, points: Sequence[Point], count: int, most: int) -> str:
    return title(subject, points) + (
        f" (the first {most} of {count} points)" if count > most else ""
    )


def _pooled(
    points: Sequence[Point],
    varied: Sequence[str],
    of: Callable[[Result], Mapping[str, float] | None],
) -> dict[str, dict[str, float]]:
    """Return the means over seeds of some figures, for each point that has them."""
    found = {
        name: [figures for p in group if p.result and (figures := of(p.result))]
        for name, group in over_seeds(points, varied).items()
    }
    return {
        name: {key: fmean(each[key] for each in seeds if key in each) for key in seeds[0]}
        for name, seeds in found.items()
        if seeds
    }


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), list(map(labels.shortened, names)), fontsize="x-small")
    axes.set_ylim(len(names) - 0.4, -0.6)


def breakdowns(points: Sequence[Point], varied: Sequence[str]) -> dict[str, dict[str, float]]:
    return _pooled(points, varied, lambda result: result.breakdown_ns)


def stack(axes: Axes, rows: Sequence[tuple[str, Mapping[str, float]]]) -> None:
    """Draw a bar of stages for each row."""
    left = [0.0] * len(rows)
    for stage in STAGES:
        widths = [breakdown[stage] for _, breakdown in rows]
        name = labels.of_stage(stage)
        axes.barh(range(len(rows)), widths, left=left, label=name, edgecolor="white", lw=0.5)
        left = [start + width for start, width in zip(left, widths, strict=True)]
    _name_rows(axes, [name for name, _ in rows])
    axes.set_xlabel("Mean latency (ns)")
    axes.locator_params("x", nbins=5)
    group_thousands(axes.xaxis)


def draw_stages(points: Sequence[Point], varied: Sequence[str], path: Path) -> bool:
    """Each of the `draw_` functions here returns whether there was anything to draw."""
    rows = list(breakdowns(points, varied).items())
    if rows:
        with canvas(path, 9, 1.6 + _ROW_INCHES * len(rows[:_MOST_ROWS])) as figure:
            figure.suptitle(_title("Latency by stage", points, len(rows), _MOST_ROWS))
            stack(figure.add_subplot(), rows[:_MOST_ROWS])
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
    rows = every[:_MOST_ROWS]
    caches = list(dict.fromkeys(cache for _, rates in rows for cache in rates))
    if not rows:
        return False
    with canvas(path, 5 + 2 * len(caches), 1.6 + _ROW_INCHES * len(rows)) as figure:
        panels = figure.subplots(1, len(caches), sharey=True, squeeze=False)[0]
        for axes, cache in zip(panels, caches, strict=True):
            known = {n: 100 * rates[cache] for n, (_, rates) in enumerate(rows) if cache in rates}
            bars = axes.barh(list(known), list(known.values()))
            axes.bar_label(bars, fmt="%.1f", fontsize="x-small", padding=2)
            axes.set(title=cache, xlabel="Hit rate (%)", xlim=(0, 122), xticks=[0, 50, 100])
        _name_rows(panels[0], [name for name, _ in rows])
        figure.suptitle(_title("Cache hit rates", points, len(every), _MOST_ROWS))
    return True
