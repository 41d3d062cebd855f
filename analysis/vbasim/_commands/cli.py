# SPDX-License-Identifier: BSD-3-Clause
"""The command line."""

from __future__ import annotations

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from vbasim._base.errors import InputError, MissingError, VbasimError
from vbasim._base.version import __version__
from vbasim._base.writing import write_json
from vbasim._commands import junit, printing, reference
from vbasim._commands.check import check
from vbasim._commands.doctor import doctor
from vbasim._commands.execute import execute
from vbasim._commands.prepare import prepare
from vbasim._commands.run import run
from vbasim._commands.sweep import Options, run_sweep
from vbasim._commands.validate import validate
from vbasim._config.keys import params
from vbasim._machine import plugins
from vbasim._specs.reader import resolve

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
    result = run(options.spec, settings, out=out, force=options.force, trace=options.trace)
    print(printing.result(result))
    print(f"Wrote {out / 'result.json'}{' and trace.json' * options.trace}", file=sys.stderr)
    return 0


def _sweep(options: argparse.Namespace) -> int:
    out = _out(options)
    vary = {key: values.split(",") for key, values in _pairs(options.vary, "--vary").items()}
    points = [_pairs(words, "--point") for words in options.point] or None
    spec = resolve(options.spec, _pairs(options.set, "--set"), vary, points, options.seeds)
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
    timeline = "timeline.csv, timeline.png, " if (out / "timeline.csv").exists() else ""
    plot = "parts.png" if "parts" in document else "latency.png"
    print(f"Wrote {timeline}results.csv, {plot} and report.html in {out}", file=sys.stderr)
    return 0 if all(point["status"] == "ok" for point in document["points"]) else _FAILED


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
    arguments = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not arguments:
        raise InputError("exec needs a program: vbasim exec -- PROGRAM ARG...")
    if options.stats and not Path(options.stats).absolute().parent.is_dir():
        raise InputError(f"--stats {options.stats}: its directory does not exist")
    settings = _pairs(options.set, "--set")
    done = execute(arguments, settings, put=options.put, save_image=options.save_image)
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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vbasim",
        description="Simulate BypassD and Moneta-D under a real Linux guest.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"vbasim {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    settings = argparse.ArgumentParser(add_help=False)
    settings.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="see `vbasim params`"
    )
    spec = argparse.ArgumentParser(add_help=False, parents=[settings])
    spec.add_argument("spec", nargs="?", metavar="SPEC", help="a TOML file, or a named spec")
    spec.add_argument("--out", metavar="DIR", help="default: results/NAME")
    spec.add_argument("--force", action="store_true", help="replace the results in DIR")

    made = {}
    for name, action, parents, summary in (
        ("run", _run, [spec], "simulate one point"),
        ("sweep", _sweep, [spec], "simulate a grid or a list of points"),
        ("check", _check, [], "compare runs with their baselines"),
        ("validate", _validate, [], "hold the simulator against the published figures"),
        ("exec", _exec, [settings], "run a program in the guest"),
        ("prepare", _prepare, [spec], "write the inputs of a gem5 script"),
        ("params", _params, [], "list the keys"),
        ("reference", _print_reference, [], "print the keys and statistics as Markdown"),
        ("doctor", _doctor, [], "check what this machine has"),
    ):
        made[name] = commands.add_parser(
            name, parents=parents, help=summary, description=summary, allow_abbrev=False
        )
        made[name].set_defaults(action=action)

    option = made["sweep"].add_argument
    option("--vary", action="append", default=[], metavar="KEY=A,B,C", help="an axis of the grid")
    option("--part", action="append", default=[], metavar="NAME", help="only this part of the spec")
    option(
        "--point",
        action="append",
        nargs="+",
        default=[],
        metavar="KEY=VALUE",
        help="a point of a list",
    )
    option("--seeds", type=int, metavar="N", help="report means over N seeds, with their intervals")
    option("--slurm", action="store_true", help="run the points as a Slurm job array")
    option(
        "--slurm-set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a Slurm parameter of submitit's, such as partition",
    )
    option = made["check"].add_argument
    option("baselines", nargs="*", default=["baselines"], metavar="DIR", help="default: baselines")
    option("--update", action="store_true", help="write today's results as the baselines")
    option("--junit", metavar="FILE", help="write the verdicts as JUnit XML")
    option = made["validate"].add_argument
    option("--row", action="append", default=[], metavar="NAME", help="only this row")
    option("--host", action="append", default=[], metavar="NAME", help="only rows of these hosts")
    option("--out", default="results/validate", metavar="DIR", help="default: results/validate")
    option("--force", action="store_true", help="replace the results in DIR")
    for name in ("sweep", "check", "validate"):
        option = made[name].add_argument
        option("--workers", type=int, metavar="N", help="points at once; default: one per core")
        option(
            "--no-cache", dest="cache", action="store_false", help="reuse no other sweep's points"
        )
    for name in ("run", "sweep"):
        made[name].add_argument(
            "--trace", action="store_true", help="write trace.json for Perfetto"
        )
    for name in ("exec", "prepare"):
        option = made[name].add_argument
        option(
            "--put", action="append", default=[], metavar="FILE", help="copy to the guest's /opt"
        )
    option = made["prepare"].add_argument
    option("--program", nargs=argparse.REMAINDER, help="the rest is the job, as after exec's --")
    option = made["exec"].add_argument
    option("--save-image", metavar="FILE", help="write the drive's final contents")
    option("--stats", metavar="FILE", help="write the statistics as JSON")
    option("program", nargs=argparse.REMAINDER, metavar="-- PROGRAM ARG...")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    options = _parser().parse_args(arguments)
    # Being terminated stops the simulators as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        plugins.load_named()
        return int(options.action(options))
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
