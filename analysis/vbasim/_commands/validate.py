# SPDX-License-Identifier: BSD-3-Clause
"""Simulates the published figures, and scores each."""

from __future__ import annotations

import dataclasses
import difflib
import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from vbasim._base.errors import InputError
from vbasim._commands.scoreboard import CLAIMS
from vbasim._commands.scoreboard.causes import confirms
from vbasim._commands.scoreboard.claim import Claim
from vbasim._commands.scoreboard.claim import Point as Settings
from vbasim._commands.scoreboard.misses import CAUSES
from vbasim._config.config import Config
from vbasim._config.keys import parse
from vbasim._machine.hosts import gem5_binary
from vbasim._machine.simulators import Simulators
from vbasim._results import layout, point_folder, result_file, score
from vbasim._results.point_folder import Point
from vbasim._results.score import PREDICTION, Score
from vbasim._runs import point_store
from vbasim._runs.attempt import Attempts
from vbasim._runs.output_folder import OutPath, claim
from vbasim._runs.runner import Runner, check_workers
from vbasim._specs.reader import resolve

_DIGITS = 4
_MISSES = ("missed", "differs")
_Plan = Mapping[Hashable, Config]


def validate(
    rows: Iterable[str] = (),
    hosts: Iterable[str] = (),
    *,
    out: OutPath | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: bool = True,
    cache: bool = True,
) -> list[Score]:
    """Return the scoreboard, or only the named `rows` of it.

    Rows that need other hosts than `hosts` are skipped. By default those are all that this
    machine has. The other arguments are as for `sweep`.
    """
    check_workers(workers)
    claims = [_named(name) for name in dict.fromkeys(_listed(rows) or CLAIMS)]
    absent = _absent([str(parse("host", host)) for host in _listed(hosts)])
    plans = {each.name: _plan(each) for each in claims if absent.keys().isdisjoint(each.hosts())}
    trials = {name: _plan(CLAIMS[name], CAUSES[name].change) for name in plans if name in CAUSES}
    configs = _distinct(plans.values())
    built = Simulators(_distinct([*plans.values(), *trials.values()]))
    with claim(out, "validate", score.FILES, force=force) as folder:
        attempts = Attempts(built, folder.path, point_store.place() if cache else None, trace=False)
        _refuse_stale(attempts, configs)
        runner = Runner(folder, attempts, None, workers, progress, None)
        measured = _measure(runner, plans)
        scores = [
            _score(each, measured[each.name])
            if each.name in measured
            else _row(each, "skipped", next(absent[h] for h in each.hosts() if h in absent))
            for each in claims
        ]
        missed = [row.name for row in scores if row.status in _MISSES and row.name in trials]
        tried = _measure(runner, {name: trials[name] for name in missed})
        scores = [_tested(row, tried[row.name]) if row.name in tried else row for row in scores]
        versions = {str(c["host"]): built.versions(Config({"host": c["host"]})) for c in configs}
        guests = {
            name: score.guest_of(point.result for point in row.values() if point.result)
            for name, row in measured.items()
        }
        with folder.staged() as scratch:
            score.write(scores, versions, guests, scratch)
    return scores


def _plan(each: Claim, change: Callable[[Settings], Settings] = dict) -> _Plan:
    return {
        label: resolve(each.spec, change(point)).single() for label, point in each.points.items()
    }


def _distinct(plans: Iterable[_Plan]) -> list[Config]:
    return list({config.digest(): config for plan in plans for config in plan.values()}.values())


def _measure(runner: Runner, plans: Mapping[str, _Plan]) -> dict[str, dict[Hashable, Point]]:
    configs = _distinct(plans.values())
    points = runner.run(configs, "validate") if configs else []
    found = {point.config.digest(): point for point in points}
    return {
        name: {label: found[config.digest()] for label, config in plan.items()}
        for name, plan in plans.items()
    }


def _listed(words: Iterable[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def _named(name: str) -> Claim:
    if name in CLAIMS:
        return CLAIMS[name]
    near = difflib.get_close_matches(name, CLAIMS, n=1)
    raise InputError(
        f"{name}: is no row of the scoreboard" + (f"; did you mean {near[0]}?" if near else "")
    )


def _absent(chosen: Sequence[str]) -> dict[str, str]:
    """Say why each host that will not run will not."""
    if chosen:
        return {h: f"{h} was not chosen" for h in ("qemu", "gem5", "bench") if h not in chosen}
    return (
        {}
        if os.environ.get(gem5_binary.VARIABLE)
        else {"gem5": f"{gem5_binary.VARIABLE} is not set"}
    )


def _refuse_stale(attempts: Attempts, configs: Sequence[Config]) -> None:
    """One directory collects any rows' points, but only those of one build."""
    for config in configs:
        try:
            result = result_file.read(attempts.place(config) / layout.RESULT)
        except InputError:
            continue
        if result.versions != attempts.simulators.versions(config):
            raise InputError(
                f"{attempts.directory} holds results from another build; "
                "choose another --out, or replace them with --force"
            )


def _row(
    each: Claim, status: str, cause: str, values: Sequence[float] = (), error: str = ""
) -> Score:
    return Score(
        name=each.name,
        kind=each.kind,
        claim=each.says,
        source=each.source,
        published=each.aim.published,
        simulated=each.aim.shown(values),
        error=error,
        status=status,
        host=", ".join(each.hosts()),
        command=f"vbasim validate --row {each.name}",
        cause=cause,
        values=tuple(round(value, _DIGITS) for value in values),
    )


def _score(each: Claim, points: Mapping[Hashable, Point]) -> Score:
    results = {label: point.result for label, point in points.items() if point.result}
    for point in points.values():
        if not point.result:
            return _row(each, "failed", f"{point_folder.label(point.config, None)}: {point.error}")
    value = each.value(results)
    return judged(each, list(value) if isinstance(value, Sequence) else [value])


def judged(each: Claim, values: Sequence[float]) -> Score:
    """Return the row that a claim gets for its simulated values."""
    verdict = each.aim.judge(values)
    statuses = ("missed", "met") if each.kind == PREDICTION else ("differs", "agrees")
    cause = "" if verdict.is_met or each.name not in CAUSES else CAUSES[each.name].words
    row = _row(each, statuses[verdict.is_met], cause, values, verdict.words)
    error = None if verdict.error is None else round(verdict.error, _DIGITS)
    return dataclasses.replace(row, relative_error=error)


def _tested(row: Score, points: Mapping[Hashable, Point]) -> Score:
    """Return a row that has missed, with the outcome of the experiment for its cause."""
    each = CLAIMS[row.name]
    trial = _score(each, points)
    if trial.status == "failed":
        return dataclasses.replace(row, status="failed", cause=f"its experiment, {trial.cause}")
    return dataclasses.replace(
        row,
        experiment=f"with {CAUSES[row.name].experiment}, it comes to {trial.simulated}.",
        is_confirmed=confirms(each.aim.judge(row.values), each.aim.judge(trial.values)),
    )
