# SPDX-License-Identifier: BSD-3-Clause
"""Ranks the keys by their effect on a metric, or on a break-even."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vbasim._base.errors import InputError, RunError
from vbasim._base.files import digest
from vbasim._base.writing import write_json
from vbasim._config.keys import parse
from vbasim._machine import rules
from vbasim._machine.simulators import Simulators
from vbasim._report.plots import tornado
from vbasim._results import result_file, sensitivity_file, sweep_table
from vbasim._results.sensitivity_file import FILES, RANKED_BY
from vbasim._runs import break_even as contests
from vbasim._runs import identity, point_store
from vbasim._runs.attempt import Attempts
from vbasim._runs.output_folder import OutPath, claim
from vbasim._runs.probes import Probes
from vbasim._runs.runner import Runner, check_workers
from vbasim._runs.sensitivity import one_at_a_time, together
from vbasim._runs.sensitivity.factors import Surroundings
from vbasim._runs.sensitivity.target import BreakEven, Metric
from vbasim._specs import writer
from vbasim._specs.grid import MOST_POINTS, Spec
from vbasim._specs.question import Question
from vbasim._specs.reader import Settings, SpecName, resolve

if TYPE_CHECKING:
    import pandas as pd

_SMALL_STEP, _WIDE_STEP = 1.1, 2.0
_FACTORS = (1.01, 100)
# Unless the user chooses, Sobol's method takes so many of the keys that matter most alone.
_SOBOL_KEYS = 6


@dataclass(frozen=True)
class _Method:
    name: str
    factor: float
    samples: int

    @classmethod
    def of(cls, name: str, factor: float | None, samples: int | None) -> _Method:
        if name not in RANKED_BY:
            raise InputError(f"method={name}: is not one of {', '.join(RANKED_BY)}")
        if factor is not None and not _FACTORS[0] <= factor <= _FACTORS[1]:
            raise InputError(f"factor={factor}: must be from {_FACTORS[0]} to {_FACTORS[1]}")
        if name == "oat":
            if samples is not None:
                raise InputError("samples: is for the methods morris and sobol")
            return cls(name, factor or _SMALL_STEP, 0)
        samples = together.USUAL_SAMPLES[name] if samples is None else samples
        if samples < 2 or (name == "sobol" and samples & (samples - 1)):
            raise InputError(f"samples={samples}: must be 2 or more, and for sobol a power of two")
        return cls(name, factor or _WIDE_STEP, samples)


def sensitivity(
    spec: SpecName = None,
    settings: Settings = None,
    *,
    metric: str | None = None,
    against: str | None = None,
    break_even: str | None = None,
    keys: Iterable[str] = (),
    method: str = "oat",
    factor: float | None = None,
    samples: int | None = None,
    out: OutPath | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: bool = True,
    cache: bool = True,
) -> pd.DataFrame:
    """Vary the numeric keys around one point, and return the rows of sensitivity.csv.

    The figure is `metric`, by default the mean latency. With the path `against`, or the key
    `break_even`, it is the value of that key at which the two paths are level on the metric.
    `keys` are those to vary, by default all. Each is divided and multiplied by `factor`.
    `method` is "oat", for one at a time, or "morris" or "sobol" with so many `samples`.
    The other arguments are as for `sweep`.
    """
    check_workers(workers)
    how, chosen = _Method.of(method, factor, samples), [keys] if isinstance(keys, str) else [*keys]
    asked = resolve(spec, settings).asking(Question.of(break_even, metric))
    around = _surroundings(asked, against)
    target = around.target
    near, skipped = around.factors(chosen, how.factor if method == "oat" else _SMALL_STEP)
    count = _SOBOL_KEYS if method == "sobol" and not chosen else len(near)
    if (needed := together.runs(method, count, how.samples)) > MOST_POINTS:
        raise InputError(f"samples={samples}: needs {needed} points; the limit is {MOST_POINTS}")

    first = target.runs(around.base)
    simulators = Simulators(first)
    point_keys = [identity.key(config, simulators, traced=False) for config in first]
    work = digest("sensitivity", point_keys, target, how, chosen)
    with claim(out, work, FILES, force=force) as folder:
        attempts = Attempts(simulators, folder.path, point_store.place() if cache else None, False)
        runner = Runner(folder, attempts, None, workers, progress, None)
        probes = Probes([], lambda wanted: runner.run(wanted, "sensitivity"))
        figure = _own_figure(around, probes)
        rows = _ranked(one_at_a_time.rows(around, near, figure, probes), "elasticity")
        if method != "oat":
            rows = _with_interactions(rows[:count], around, how, probes)
        study = {
            "format": result_file.FORMAT,
            "spec": writer.table(asked),
            "host": around.base["host"],
            "versions": simulators.versions(around.base),
            "metric": target.name,
            "against": target.against if isinstance(target, BreakEven) else None,
            "break_even": target.key if isinstance(target, BreakEven) else None,
            "figure": round(figure, 1) if isinstance(target, BreakEven) else figure,
            "rests_on": contests.rests_on(around.base),
            "method": method,
            "factor": how.factor,
            "samples": how.samples or None,
            "not_varied": skipped,
            "failures": [point.error for point in probes.further if point.error],
            "keys": rows,
        }
        if out is not None:
            with folder.staged() as scratch:
                _write(study, scratch)
    return sensitivity_file.frame(study)


def _surroundings(spec: Spec, against: str | None) -> Surroundings:
    base, question = rules.ready(spec.single("set each to one value")), spec.question
    question.check_metric([base])
    if not (against or question.break_even):
        return Surroundings(base, Metric(question.figure()))
    rival = str(parse("path", against or "sync"))
    # The point lacks the settings that only its rival takes notice of.
    base = base.replace(spec.settings)
    target = BreakEven.of(base, question.figure(), question.key(), rival)
    for each in target.runs(base):
        rules.check_measurement(each)
    return Surroundings(base, target)


def _own_figure(around: Surroundings, probes: Probes) -> float:
    (figure,) = around.target.figures([around.base], probes)
    if figure:
        return figure
    for point in (point for point in probes.further if point.error):
        raise RunError(str(point.error))
    name = "break-even" if isinstance(around.target, BreakEven) else around.target.name
    raise RunError(f"the point's {name} is 0 or absent, so no change is relative to it")


def _ranked(rows: Iterable[dict[str, Any]], column: str) -> list[dict[str, Any]]:
    return sorted(rows, key=lambda row: -abs(row[column]) if row[column] is not None else 1)


def _with_interactions(
    chosen: Sequence[dict[str, Any]], around: Surroundings, how: _Method, probes: Probes
) -> list[dict[str, Any]]:
    """Add the method's columns to some rows. Their ends become those of the wider range."""
    wide, _ = around.factors([row["key"] for row in chosen], how.factor)
    found = together.indices(how.name, around, wide, how.samples, probes)
    kept = ("key", "elasticity", "assumed")
    joined = (
        {name: row[name] for name in kept}
        | found[each.key]
        | each.exported()
        | {"source": row["source"]}
        for row, each in zip(chosen, wide, strict=True)
    )
    return _ranked(joined, RANKED_BY[how.name])


def _write(study: dict[str, Any], directory: Path) -> None:
    write_json(directory / FILES[0], study)
    sweep_table.write_rows(study["keys"], directory / FILES[1])
    tornado.plot(study["keys"], study).save(directory / FILES[2])
