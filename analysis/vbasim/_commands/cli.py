# SPDX-License-Identifier: BSD-3-Clause
"""The command line."""

from __future__ import annotations

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from vbasim._base.errors import InputError, MissingError, VbasimError
from vbasim._base.writing import write_json
from vbasim._commands import arguments, junit, printing, reference
from vbasim._commands.check import check
from vbasim._commands.doctor import doctor
from vbasim._commands.execute import execute
from vbasim._commands.export import export
from vbasim._commands.prepare import prepare
from vbasim._commands.reproduce import reproduce
from vbasim._commands.run import run
from vbasim._commands.sensitivity import sensitivity
from vbasim._commands.sweep import Options, run_sweep
from vbasim._commands.validate import validate
from vbasim._config.keys import params
from vbasim._machine import plugins
from vbasim._specs.question import Question
from vbasim._specs.reader import resolve, saved_result

_FAILED, _BAD_INPUT, _MISSING, _SIMULATION_FAILED, _INTERRUPTED = 1, 2, 3, 125, 130


def _pairs(words: Sequence[str], option: str) -> dict[str, str]:
    pairs = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals:
            raise InputError(f"{option} {word}: expected KEY=VALUE")
        pairs[key.strip()] = value
    return pairs


def _out(options: argparse.Namespace) -> Path:
    name = Path(options.spec).stem if options.spec else options.command
    return Path(options.out or Path("results", name))


def _run(options: argparse.Namespace) -> int:
    out = _out(options)
    settings = _pairs(options.set, "--set")
    saved = None if settings else saved_result(options.spec)
    result = run(options.spec, settings, out=out, force=options.force, trace=options.trace)
    print(printing.result(result))
    if saved:
        print(printing.repetition(saved, result))
    print(f"Wrote {out / 'result.json'}{' and trace.json' * options.trace}", file=sys.stderr)
    return 0


def _sweep(options: argparse.Namespace) -> int:
    out = _out(options)
    vary = {key: values.split(",") for key, values in _pairs(options.vary, "--vary").items()}
    points = [_pairs(words, "--point") for words in options.point] or None
    spec = resolve(options.spec, _pairs(options.set, "--set"), vary, points, options.seeds)
    spec = spec.asking(Question.of(options.break_even, options.metric))
    slurm = _pairs(options.slurm_set, "--slurm-set")
    how = Options(
        force=options.force,
        workers=options.workers,
        parts=options.part,
        cache=options.cache,
        trace=options.trace,
        slurm=slurm if options.slurm or slurm else None,
    )
    document = run_sweep(spec, out, how)
    print(printing.sweep(document), flush=True)
    main_files = ("timeline.csv", "timeline.png", "results.csv", "crossovers.csv", "latency.png")
    written = [name for name in (*main_files, "parts.png") if (out / name).exists()]
    print(f"Wrote {', '.join(written)} and report.html in {out}", file=sys.stderr)
    return 0 if all(point["status"] == "ok" for point in document["points"]) else _FAILED


def _sensitivity(options: argparse.Namespace) -> int:
    names = ("metric", "against", "break_even", "method", "factor", "samples", "workers", "cache")
    given = {name: getattr(options, name) for name in (*names, "force")}
    out = Path(options.out or f"{_out(options)}{'-sensitivity' * bool(options.spec)}")
    table = sensitivity(
        options.spec, _pairs(options.set, "--set"), keys=options.key, out=out, **given
    )
    study = table.attrs["study"]
    print(printing.sensitivity(table.to_dict("records"), study), flush=True)
    print(f"Wrote sensitivity.csv and tornado.png in {out}", file=sys.stderr)
    return _FAILED if study["failures"] else 0


def _export(options: argparse.Namespace) -> int:
    file = export(options.directory, out=options.out, force=options.force)
    print(f"Wrote {file}", file=sys.stderr)
    return 0


def _reproduce(options: argparse.Namespace) -> int:
    name = Path(options.file).name.partition(".")[0]
    out = Path(options.out or Path("results", f"{name}-reproduced"))
    how = {"force": options.force, "trust": options.trust, "workers": options.workers}
    done = reproduce(options.file, out=out, **how)
    print(printing.reproduction(done), flush=True)
    print(f"Wrote the new results in {out}", file=sys.stderr)
    return 0 if done.identical else _FAILED


def _check(options: argparse.Namespace) -> int:
    if options.junit and not Path(options.junit).absolute().parent.is_dir():
        raise InputError(f"--junit {options.junit}: its directory does not exist")
    verdicts = check(
        options.baselines, update=options.update, workers=options.workers, cache=options.cache
    )
    print(printing.verdicts(verdicts), flush=True)
    if options.junit:
        junit.write(verdicts, Path(options.junit))
    return _FAILED if any(verdict.status == "failed" for verdict in verdicts) else 0


def _validate(options: argparse.Namespace) -> int:
    how = {"force": options.force, "workers": options.workers, "cache": options.cache}
    scores = validate(options.row, options.host, out=options.out, **how)
    print(printing.scores(scores), flush=True)
    print(f"Wrote validation.md, .csv and .json in {options.out}", file=sys.stderr)
    return _FAILED if any(score.status == "failed" for score in scores) else 0


def _exec(options: argparse.Namespace) -> int:
    words = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not words:
        raise InputError("exec needs a program: vbasim exec -- PROGRAM ARG...")
    if options.stats and not Path(options.stats).absolute().parent.is_dir():
        raise InputError(f"--stats {options.stats}: its directory does not exist")
    settings = _pairs(options.set, "--set")
    done = execute(words, settings, put=options.put, save_image=options.save_image)
    sys.stdout.buffer.write(done.stdout)
    sys.stderr.buffer.write(done.stderr)
    if options.stats:
        write_json(Path(options.stats), {"format": 1, "stats": done.stats})
    return done.status


def _prepare(options: argparse.Namespace) -> int:
    settings = _pairs(options.set, "--set")
    program = {"program": options.program, "put": options.put}
    print(prepare(options.spec, settings, out=_out(options), force=options.force, **program))
    return 0


def _params(_: argparse.Namespace) -> int:
    print(printing.keys(params()))
    return 0


def _print_reference(_: argparse.Namespace) -> int:
    print(reference.page(), end="")
    return 0


def _doctor(_: argparse.Namespace) -> int:
    checks = doctor()
    print(printing.checks(checks))
    return _MISSING if any(check.required and not check.ok for check in checks) else 0


_ACTIONS = {
    "run": _run,
    "sweep": _sweep,
    "sensitivity": _sensitivity,
    "export": _export,
    "reproduce": _reproduce,
    "check": _check,
    "validate": _validate,
    "exec": _exec,
    "prepare": _prepare,
    "params": _params,
    "reference": _print_reference,
    "doctor": _doctor,
}


def main(words: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    options = arguments.parser().parse_args(words)
    # Being terminated stops the simulators as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        plugins.load_named()
        return _ACTIONS[options.command](options)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _FAILED
    except (VbasimError, OSError) as error:
        print(f"vbasim: {error}", file=sys.stderr)
        if isinstance(error, InputError):
            return _BAD_INPUT
        if isinstance(error, MissingError):
            return _MISSING
        return _SIMULATION_FAILED if options.command == "exec" else _FAILED
