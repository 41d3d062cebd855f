# SPDX-License-Identifier: BSD-3-Clause
"""Many timed runs: a grid, a list of points, seeds."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vbasim._base.files import digest
from vbasim._config.config import Config
from vbasim._machine import rules
from vbasim._machine.simulators import Simulators
from vbasim._report import sweep_files
from vbasim._results import crossovers, layout, point_folder, sweep_table, trace_file
from vbasim._runs import identity, point_store, slurm_runner, sweep_document
from vbasim._runs.answers import Answers, Grid
from vbasim._runs.attempt import Attempts
from vbasim._runs.output_folder import OutPath, claim
from vbasim._runs.probes import Probes
from vbasim._runs.runner import Runner, check_workers
from vbasim._specs import writer
from vbasim._specs.grid import Spec
from vbasim._specs.question import Question
from vbasim._specs.reader import Axes, Listed, Seeds, Settings, SpecName, resolve

if TYPE_CHECKING:
    import pandas as pd

# The same points may have been asked another question before, whose answers would mislead.
_SOMETIMES = (crossovers.FILE, "break-even.png", "break-even.pdf")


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
    break_even: str | None = None,
    metric: str | None = None,
    cache: bool = True,
    trace: bool = False,
    slurm: Mapping[str, object] | None = None,
) -> pd.DataFrame:
    """Simulate many points, and return the rows of results.csv.

    `spec`, `settings`, `out`, `force` and `trace` are as for `run`. `vary` maps keys to
    lists of values, and each of the mappings in `points` is crossed with that grid.
    `seeds`, a count or a list, makes each row a mean with its 95% interval. Of a spec that
    has parts, `parts` names those to run. A point that fails is a row with its status and log.

    `break_even` names the varied key along which the paths are compared, and `metric` the figure.
    They default to translation latency and the mean latency; `crossovers` has the answers.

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
    asked = resolve(spec, settings, vary, points, seeds).asking(Question.of(break_even, metric))
    return sweep_table.frame(run_sweep(asked, out, options))


def run_sweep(
    spec: Spec,
    out: OutPath | None,
    options: Options,
    make_simulators: Callable[[Sequence[Config]], Simulators] = Simulators,
) -> sweep_table.Sweep:
    """Run a sweep, write its files and return the contents of sweep.json."""
    check_workers(options.workers)
    parts = [
        dataclasses.replace(part, configs=list(map(rules.ready, part.configs)))
        for part in spec.parts(options.parts)
    ]
    grids = [Grid(part.name, part.configs, part.axes) for part in parts] or [
        Grid("", list(map(rules.ready, spec.points())), spec.varied())
    ]
    configs = [config for grid in grids for config in grid.configs]
    configs = list({config.digest(): config for config in configs}.values()) if parts else configs
    varied = list(dict.fromkeys(key for grid in grids for key in grid.varied))
    answers = Answers(grids, spec.question, over_seeds=spec.pools_seeds())
    if options.trace:
        trace_file.check(configs, out)
    if options.slurm is not None:
        slurm_runner.check(out, options.slurm)

    simulators = make_simulators(configs)
    keys = [identity.key(c, simulators, traced=options.trace) for c in configs]
    names = [*layout.SWEEP, *map(point_folder.place, configs)]
    with claim(out, digest("sweep", varied, keys), names, force=options.force) as folder:
        store = point_store.place() if options.cache else None
        attempts = Attempts(simulators, folder.path, store, options.trace)
        runner = Runner(folder, attempts, varied, options.workers, options.progress, options.slurm)
        points = runner.run(configs, "sweep")
        probes = Probes(points, lambda wanted: runner.run(wanted, "crossover"))
        answers.search(probes)

        known = {point.config.digest(): point for point in points}
        grouped = [(part, [known[c.digest()] for c in part.configs]) for part in parts]
        if parts:
            document = sweep_document.document_of_parts(grouped)
        else:
            document = sweep_document.document(points, varied)
        document |= {
            "spec": writer.table(spec, options.parts),
            "findings": list(answers.findings(probes)),
            "crossovers": answers.crossovers(),
            "probes": sweep_document.entries(probes.further, document["varied"]),
            **({"over_seeds": True} if spec.pools_seeds() else {}),
        }
        if spec.question.metric:
            sweep_document.add_metric(document, spec.question.metric)
        if out is not None:
            with folder.staged() as scratch:
                sweep_files.write_tables(document, scratch)
                sweep_files.write_report(document, points, grouped, scratch, options.workers)
                folder.remove(name for name in _SOMETIMES if not (scratch / name).exists())
    return document
