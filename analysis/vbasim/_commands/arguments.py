# SPDX-License-Identifier: BSD-3-Clause
"""The commands and options of the command line."""

import argparse
from collections.abc import Mapping

from vbasim._base.version import __version__

_Commands = Mapping[str, argparse.ArgumentParser]


def parser() -> argparse.ArgumentParser:
    whole = argparse.ArgumentParser(
        prog="vbasim",
        description="Simulate BypassD and Moneta-D under a real Linux guest.",
        allow_abbrev=False,
    )
    whole.add_argument("--version", action="version", version=f"vbasim {__version__}")
    commands = whole.add_subparsers(dest="command", required=True, metavar="COMMAND")

    settings = argparse.ArgumentParser(add_help=False)
    settings.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="see `vbasim params`"
    )
    spec = argparse.ArgumentParser(add_help=False, parents=[settings])
    spec.add_argument(
        "spec", nargs="?", metavar="SPEC", help="a TOML file, a named spec or a result.json"
    )
    spec.add_argument("--out", metavar="DIR", help="default: results/NAME")
    spec.add_argument("--force", action="store_true", help="replace the results in DIR")

    made = {}
    for name, parents, summary in (
        ("run", [spec], "simulate one point"),
        ("sweep", [spec], "simulate a grid or a list of points"),
        ("sensitivity", [spec], "rank the keys by their effect on a figure"),
        ("export", [], "pack a result or a sweep, with its inputs and its guest"),
        ("reproduce", [], "run an exported file again, and compare"),
        ("check", [], "compare runs with their baselines"),
        ("validate", [], "hold the simulator against the published figures"),
        ("exec", [settings], "run a program in the guest"),
        ("prepare", [spec], "write the inputs of a gem5 script"),
        ("params", [], "list the keys"),
        ("reference", [], "print the keys and statistics as Markdown"),
        ("doctor", [], "check what this machine has"),
    ):
        made[name] = commands.add_parser(
            name, parents=parents, help=summary, description=summary, allow_abbrev=False
        )
    for add in (_of_sweeps, _of_studies, _of_checks, _of_programs):
        add(made)
    return whole


def _of_sweeps(made: _Commands) -> None:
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
    for name in ("sweep", "sensitivity", "reproduce", "check", "validate"):
        option = made[name].add_argument
        option("--workers", type=int, metavar="N", help="points at once; default: one per core")
        if name != "reproduce":
            option("--no-cache", dest="cache", action="store_false", help="reuse no saved points")
    for name in ("run", "sweep"):
        option = made[name].add_argument
        option("--trace", action="store_true", help="write trace.json for Perfetto")


def _of_studies(made: _Commands) -> None:
    for name in ("sweep", "sensitivity"):
        option = made[name].add_argument
        option("--metric", metavar="NAME", help="the figure; default: latency_mean_ns")
        option("--break-even", metavar="KEY", help="the key along which paths are compared")
    option = made["sensitivity"].add_argument
    option("--against", metavar="PATH", help="study the break-even against this path")
    option("--key", action="append", default=[], help="vary only this key, and others so named")
    option("--method", default="oat", help="oat, for one at a time; or morris or sobol")
    option("--factor", type=float, metavar="X", help="divide and multiply each key by X")
    option("--samples", type=int, metavar="N", help="of morris or sobol")
    option = made["export"].add_argument
    option("directory", metavar="DIR", help="the output of run or sweep")
    option("--out", required=True, metavar="FILE", help="a tar file, compressed with gzip")
    option("--force", action="store_true", help="replace FILE")
    option = made["reproduce"].add_argument
    option("file", metavar="FILE", help="from export")
    option("--out", metavar="DIR", help="default: results/NAME-reproduced")
    option("--force", action="store_true", help="replace the results in DIR")
    option("--trust", action="store_true", help="let its plug-ins and libraries run here")


def _of_checks(made: _Commands) -> None:
    option = made["check"].add_argument
    option("baselines", nargs="*", default=["baselines"], metavar="DIR", help="default: baselines")
    option("--update", action="store_true", help="write today's results as the baselines")
    option("--junit", metavar="FILE", help="write the verdicts as JUnit XML")
    option = made["validate"].add_argument
    option("--row", action="append", default=[], metavar="NAME", help="only this row")
    option("--host", action="append", default=[], metavar="NAME", help="only rows of these hosts")
    option("--out", default="results/validate", metavar="DIR", help="default: results/validate")
    option("--force", action="store_true", help="replace the results in DIR")


def _of_programs(made: _Commands) -> None:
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
