# SPDX-License-Identifier: BSD-3-Clause
"""A grid of timed runs."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from . import _findings, _plot, _report, _table, _timeline_plot
from ._errors import InputError
from ._files import digest, write_json
from ._hosts import Hosts
from ._out import OutPath, claim
from ._points import Runner
from ._spec import Axes, Settings, Spec, SpecName, resolve

if TYPE_CHECKING:
    import pandas as pd


def sweep(
    spec: SpecName = None,
    settings: Settings = None,
    vary: Axes = None,
    *,
    out: OutPath | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Simulate a grid, and return the rows of results.csv.

    `spec`, `settings`, `out` and `force` are as for `run`; `vary` maps keys to lists of
    values. An `out` that holds the same sweep is resumed. `workers` points run at once,
    by default one per core. A point that fails is a row with that status.
    """
    resolved = resolve(spec, settings, vary)
    return _table.frame(run_sweep(resolved, out, force=force, workers=workers, progress=progress))


def run_sweep(
    spec: Spec, out: OutPath | None, *, force: bool, workers: int | None, progress: bool
) -> _table.Sweep:
    """Run a sweep, write its files and return the contents of sweep.json."""
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    configs = spec.points()
    varied = list(spec.axes)
    hosts = Hosts(configs)
    identity = digest("sweep", varied, [(c.digest(), hosts.versions(c)) for c in configs])
    with claim(out, identity, force=force) as directory:
        runner = Runner(hosts, directory, varied, workers or len(os.sched_getaffinity(0)), progress)
        points = runner.run(configs, "sweep")
        curves = _findings.curves(points, varied)
        _findings.search(curves, lambda probes: runner.run(probes, "crossover"))

        document = _table.document(points, varied, [_findings.summarise(c) for c in curves])
        if out is not None:
            write_json(directory / _table.FILE, document)
            _table.write_rows(_table.rows(document), directory / "results.csv")
            plots = {"Mean latency of each point": directory / "latency.png"}
            _plot.draw(points, varied, curves, directory / "latency.png")
            if timeline := _table.timeline_rows(document):
                _table.write_rows(timeline, directory / "timeline.csv")
                _timeline_plot.draw(points, varied, directory / "timeline.png")
                plots = {"Throughput over time": directory / "timeline.png", **plots}
            _report.write(document, plots, directory / "report.html")
    return document
