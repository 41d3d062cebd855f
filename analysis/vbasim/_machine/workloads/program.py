# SPDX-License-Identifier: BSD-3-Clause
"""workload.program, and the programs of `exec`: a command with its files."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from vbasim._base.errors import InputError
from vbasim._config.units import PS_PER_NS, PS_PER_SECOND
from vbasim._config.value_kinds import COMMAND, FILES
from vbasim._config.values import GUEST
from vbasim._machine.counts import Stats
from vbasim._machine.demand import Demand
from vbasim._machine.guest.job import check_room
from vbasim._machine.guest.program import Program, built
from vbasim._machine.workloads.base import Workload
from vbasim._results.record import Region
from vbasim._results.samples import Latencies
from vbasim._results.timings import PERCENTILES, Timings
from vbasim_parameters.parameter import Parameter

_TIMER = "/bin/runtimer"


def targets_of(arguments: Sequence[str]) -> list[str]:
    """Name what must be built for a command. One that mentions fio gets our build of it."""
    return ["fio"] if any(re.search(r"\bfio\b", word) for word in arguments) else []


def readable(paths: Iterable[str | os.PathLike[str]], option: str) -> list[Path]:
    files = [Path(path) for path in paths]
    for file in files:
        if not (file.is_file() and os.access(file, os.R_OK)):
            raise InputError(f"{option} {file}: is not a readable file")
    return files


def program_of(arguments: Sequence[str], files: Sequence[Path]) -> Program:
    program = Program(arguments, put=list(files))
    if targets_of(arguments):
        program.put_fio()
    return program


class OwnProgram(Workload):
    """The whole run of the user's program counts as one request."""

    name = "program"
    key = "workload.program"
    keys = (
        Parameter(
            key,
            COMMAND,
            "",
            "A program and its arguments, timed as a whole in place of the load generator",
            hosts=GUEST,
        ),
        Parameter(
            "workload.put",
            FILES,
            "",
            "With workload.program, files for the guest's /opt, with their libraries; "
            "a list, or names separated by colons",
            hosts=GUEST,
        ),
    )

    def _files(self) -> list[Path]:
        return FILES.paths(self.tenant["workload.put"])

    def _arguments(self) -> list[str]:
        return shlex.split(str(self.tenant[self.key]))

    def check(self) -> None:
        self.path.check_own_files()
        check_room(readable(self._files(), "workload.put"), self.tenant)

    def demand(self) -> Demand:
        return Demand(key=self.key, hides_threads=True)

    def targets(self) -> list[str]:
        return targets_of(self._arguments())

    def program(self) -> Program:
        program = program_of([_TIMER, *self._arguments()], self._files())
        program.files[_TIMER] = built("runtimer")
        program.self_marks = True
        return program

    def timings(self, region: Region) -> Timings:
        region.require_success("the program")
        return Timings(
            ios=1,
            bytes=0,
            iops=PS_PER_SECOND / region.elapsed_ps,
            latency_ns=dict.fromkeys(("mean", *PERCENTILES), region.elapsed_ps / PS_PER_NS),
            most_under_way=1,
            latencies=Latencies.counted({region.elapsed_ps: 1}),
        )

    def requests(self, timings: Timings, stats: Stats) -> None:
        return None

    def why_not_direct(self, stats: Stats) -> str | None:
        if stats["shim.programs"]:
            return None
        return "the program is statically linked, so it ran without the shim"

    def breakdown(self, timings: Timings, stats: Stats, tsc_hertz: float) -> None:
        return None

    def cautions(self, has_breakdown: bool) -> Iterator[str]:
        if self.tenant["background"]:
            yield "program: it ran over and over, and its latency is the whole of that time"
        else:
            yield "program: the latency is that of its whole run, up to its call of exit"
