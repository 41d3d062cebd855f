# SPDX-License-Identifier: BSD-3-Clause
"""Many timed runs: a grid, a list of points, seeds."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vbasim._base.errors import InputError
from vbasim._base.files import digest
from vbasim._machine import rules
from vbasim._machine.simulators import Simulators
from vbasim._report import findings, sweep_files
from vbasim._results import layout, point_folder, sweep_table, trace_file
from vbasim._runs import identity, point_store, slurm_runner, sweep_document
from vbasim._runs.attempt import Attempts
from vbasim._runs.output_folder import OutPath, claim
from vbasim._runs.runner import Runner
from vbasim._specs.grid import Spec
from vbasim._specs.reader import Axes, Listed, Seeds, Settings, SpecName, resolve

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Options:
    """How a sweep is run. None of these changes a figure."""

    force: bool = False
    workers: int | None = None
    progress: bool = True
    parts: Sequence[str] = ()
    cache: bool = True
    trace: bool = False
    slurm: Mapping[str, object] | None = None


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
    points: Listed = None,
    seeds: Seeds = None,
    cache: bool = True,
    trace: bool = False,
    slurm: Mapping[str, object] | None = None,
) -> pd.DataFrame:
    """Simulate many points, and return the rows of results.csv.

    `spec`, `settings`, `out`, `force` and `trace` are as for `run`. `vary` maps keys to
    lists of values, and each of the mappings in `points` is crossed with that grid.
    `seeds`, a count or a list, makes each row a mean with its 95% interval. Of a spec that
    has parts, `parts` names those to run. A point that fails is a row with its status and log.

    An `out` that holds the same sweep is resumed, and unless `cache` is false, points that
    any sweep has finished are reused. `workers` points run at once, by default one per core,
    if memory allows. With `slurm`, a mapping of submitit's Slurm parameters that may be
    empty, they run as a job array.
    """
    options = Options(
        force=force,
        workers=workers,
        progress=progress,
        parts=[parts] if isinstance(parts, str) else list(parts),
        cache=cache,
        trace=trace,
        slurm=slurm,
    )
    return sweep_table.frame(run_sweep(resolve(spec, settings, vary, points, seeds), out, options))


def run_sweep(spec: Spec, out: OutPath | None, options: Options) -> sweep_table.Sweep:
    """Run a sweep, write its files and return the contents of sweep.json."""
    if options.workers is not None and options.workers < 1:
        raise InputError(f"workers must be at least 1, not {options.workers}")
    parts = [
        dataclasses.replace(part, configs=list(map(rules.ready, part.configs)))
        for part in spec.parts(options.parts)
    ]
    if parts:
        configs = list({c.digest(): c for part in parts for c in part.configs}.values())
        varied = list(dict.fromkeys(key for part in parts for key in part.axes))
    else:
        configs, varied = list(map(rules.ready, spec.points())), spec.varied()
    if options.trace:
        trace_file.check(configs, out)
    if options.slurm is not None:
        slurm_runner.check(out, options.slurm)

    simulators = Simulators(configs)
    keys = [identity.key(c, simulators, traced=options.trace) for c in configs]
    names = [*layout.SWEEP, *map(point_folder.place, configs)]
    with claim(out, digest("sweep", varied, keys), names, force=options.force) as folder:
        store = point_store.place() if options.cache else None
        attempts = Attempts(simulators, folder.path, store, options.trace)
        runner = Runner(folder, attempts, varied, options.workers, options.progress, options.slurm)
        points = runner.run(configs, "sweep")
        curves = [] if parts else findings.curves(points, varied)
        findings.search(curves, lambda probes: runner.run(probes, "crossover"))

        known = {point.config.digest(): point for point in points}
        grouped = [(part, [known[c.digest()] for c in part.configs]) for part in parts]
        if parts:
            document = sweep_document.document_of_parts(grouped)
        else:
            document = sweep_document.document(
                points, varied, [findings.summarise(c) for c in curves]
            )
        if spec.pools_seeds():
            document["over_seeds"] = True
        if out is not None:
            with folder.staged() as scratch:
                sweep_files.write_tables(document, scratch)
                sweep_files.write_report(document, points, curves, grouped, scratch)
    return document
