# SPDX-License-Identifier: BSD-3-Clause
"""A grid of timed runs."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _findings, _part_plot, _plot, _report, _table, _timeline_plot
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
    parts: Iterable[str] = (),
) -> pd.DataFrame:
    """Simulate a grid, and return the rows of results.csv.

    `spec`, `settings`, `out` and `force` are as for `run`; `vary` maps keys to lists of
    values. An `out` that holds the same sweep is resumed. `workers` points run at once,
    by default one per core. A point that fails is a row with that status. Of a spec
    that has parts, `parts` names those to run.
    """
    resolved = resolve(spec, settings, vary)
    names = [parts] if isinstance(parts, str) else parts
    return _table.frame(
        run_sweep(resolved, out, force=force, workers=workers, progress=progress, names=names)
    )


def run_sweep(
    spec: Spec,
    out: OutPath | None,
    *,
    force: bool,
    workers: int | None,
    progress: bool,
    names: Iterable[str],
) -> _table.Sweep:
    """Run a sweep, write its files and return the contents of sweep.json."""
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    parts = spec.parts(names)
    if parts:
        configs = list({c.digest(): c for part in parts for c in part.configs}.values())
        varied = list(dict.fromkeys(key for part in parts for key in part.axes))
    else:
        configs, varied = spec.points(), list(spec.axes)
    hosts = Hosts(configs)
    identity = digest("sweep", varied, [(c.digest(), hosts.versions(c)) for c in configs])
    with claim(out, identity, force=force) as directory:
        runner = Runner(hosts, directory, varied, workers or len(os.sched_getaffinity(0)), progress)
        points = runner.run(configs, "sweep")
        curves = [] if parts else _findings.curves(points, varied)
        _findings.search(curves, lambda probes: runner.run(probes, "crossover"))

        known = {point.config.digest(): point for point in points}
        grouped = [(part, [known[c.digest()] for c in part.configs]) for part in parts]
        if parts:
            document = _table.document_of_parts(grouped)
        else:
            document = _table.document(points, varied, [_findings.summarise(c) for c in curves])
        if out is not None:
            write_json(directory / _table.FILE, document)
            _table.write_rows(_table.rows(document), directory / "results.csv")
            if parts:
                plots = {"The figures of each part": directory / "parts.png"}
                _part_plot.draw(grouped, directory / "parts.png")
            else:
                plots = {"Mean latency of each point": directory / "latency.png"}
                _plot.draw(points, varied, curves, directory / "latency.png")
            if timeline := _table.timeline_rows(document):
                _table.write_rows(timeline, directory / "timeline.csv")
                _timeline_plot.draw(points, varied, directory / "timeline.png")
                plots = {"Throughput over time": directory / "timeline.png", **plots}
            _report.write(document, plots, directory / "report.html")
    return document
