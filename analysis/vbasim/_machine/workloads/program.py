# SPDX-License-Identifier: BSD-3-Clause
"""workload.program, and the programs of `exec`: a command with its files."""

from __future__ import annotations

import dataclasses
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from vbasim._base.errors import RunError
from vbasim._config.units import PS_PER_NS, PS_PER_SECOND
from vbasim._config.value_kinds import COMMAND, FILES, LINE
from vbasim._config.values import GUEST
from vbasim._machine import stages
from vbasim._machine.counts import Stats
from vbasim._machine.demand import Demand
from vbasim._machine.guest import put
from vbasim._machine.guest.job import check_put
from vbasim._machine.guest.program import Program, built
from vbasim._machine.workloads import output_metrics, sample_stream
from vbasim._machine.workloads.base import Workload
from vbasim._results.record import Region
from vbasim._results.samples import Latencies
from vbasim._results.timings import PERCENTILES, Timings
from vbasim_parameters.kinds import FLAG, Kind
from vbasim_parameters.parameter import Parameter

# As in workloads/program.
_TIMERS = {"/bin/runtimer": "runtimer", "/lib/libvbacalls.so": "libvbacalls.so"}
_MARKS = ("workload.marks", "workload.begin_line", "workload.end_line")
_COMMANDS = ("workload.populate", "workload.setup", "workload.program")
# A note says so if the drive's reads and the calls' differ by more than this factor.
_APART = 2


def targets_of(arguments: Sequence[str]) -> list[str]:
    """Name what must be built for a command. One that mentions fio gets our build of it."""
    return ["fio"] if any(re.search(r"\bfio\b", word) for word in arguments) else []


def program_of(arguments: Sequence[str], files: Sequence[Path]) -> Program:
    program = Program(arguments, put=list(files))
    if targets_of(arguments):
        program.put_fio()
    return program


def _key(name: str, kind: Kind, description: str, default: str = "") -> Parameter:
    words = f"With workload.program, {description}"
    return Parameter(f"workload.{name}", kind, default, words, hosts=GUEST)


class OwnProgram(Workload):
    """Each of the program's reads and writes of the drive's files is a request."""

    name = "program"
    key = "workload.program"
    keys = (
        Parameter(
            key,
            COMMAND,
            "",
            "A program and its arguments, whose calls are timed in place of the load generator's",
            hosts=GUEST,
        ),
        _key(
            "put",
            FILES,
            "files and directories for the guest's /opt, with their libraries; "
            "a list, or names separated by colons",
        ),
        _key("populate", COMMAND, "a command that fills the drive, once for all points"),
        _key("setup", COMMAND, "a command that runs first in each point, untimed"),
        _key("marks", FLAG, "the region begins at its call of vba_region_begin", "false"),
        _key("begin_line", LINE, "the region begins when it prints a line that has this text"),
        _key("end_line", LINE, "the region ends when it prints a line that has this text"),
        _key(
            "metrics",
            output_metrics.KIND,
            "columns from its output, each as `NAME=PATTERN`, with one group for the number",
        ),
    )

    def _files(self) -> list[Path]:
        return put.readable(FILES.paths(self.tenant["workload.put"]), "workload.put")

    def _words(self, key: str) -> list[str]:
        return shlex.split(str(self.tenant[key]))

    def check(self) -> None:
        self.path.check_own_files()
        check_put(self._files(), self.tenant)
        if self.tenant["background"]:
            reason = "in the background, the region lasts as long as the other tenants'"
            self.tenant.refuse_changed([*_MARKS, "workload.metrics"], reason)
        if self.tenant["workload.marks"]:
            self.tenant.refuse_changed(["workload.begin_line"], "cannot go with workload.marks")

    def demand(self) -> Demand:
        return Demand(key=self.key, hides_threads=True)

    def targets(self) -> list[str]:
        words = [word for key in _COMMANDS for word in self._words(key)]
        return targets_of(words) + ["qemu"] * bool(self.tenant["workload.populate"])

    def populator(self) -> Program | None:
        words = self._words("workload.populate")
        return program_of(words, self._files()) if words else None

    def program(self) -> Program:
        marks, *lines = (self.tenant[key] for key in _MARKS)
        setup = self._words("workload.setup")
        words = [int(marks), *lines, len(setup), *setup, *self._words(self.key)]
        program = program_of(["/bin/runtimer", *map(str, words)], self._files())
        program.files |= {place: built(name) for place, name in _TIMERS.items()}
        program.self_marks = True
        return program

    def timings(self, region: Region) -> Timings:
        region.require_success("the program")
        if not region.stats:
            cause = "printed no line with workload.begin_line"
            cause = "did not call vba_region_begin" if self.tenant["workload.marks"] else cause
            raise RunError(f"the program {cause}, so nothing was measured")
        outputs = (region.stream(name) for name in ("stdout", "stderr"))
        line = str(self.tenant["workload.end_line"]).encode()
        if line and not any(line in output for output in outputs):
            raise RunError("the program printed no line with workload.end_line")
        stats = region.stats
        if stats["workload.bytes_read"] or stats["workload.bytes_written"]:
            threads = Demand(key=self.key, depth=stats["workload.threads"], hides_threads=True)
            moved = sample_stream.counted_bytes(stats)
            timings = sample_stream.summarise(region, threads, None, moved, has_commands=True)
        else:
            timings = _as_one_request(region)
        return dataclasses.replace(
            timings,
            elapsed_ns=timings.ios / timings.iops * PS_PER_SECOND / PS_PER_NS,
            metrics=output_metrics.read(self.tenant["workload.metrics"], region),
            notes=list(self._notes(timings, stats)),
        )

    def _notes(self, timings: Timings, stats: Stats) -> Iterator[str]:
        if not timings.directions:
            yield (
                "program: it made no call that could be timed, as with static linking, mmap or "
                "asynchronous I/O, so its whole run counts as one request"
            )
            return
        yield "program: each request is a call that reads or writes a file on the drive"
        called, read = stats["workload.bytes_read"], stats["ssd.bytes_read"]
        if called > _APART * read:
            yield "cached: the page cache served most of the reads, and the drive saw few"
        if stats["driver.memory_maps"] or stats["shim.fallback.asynchronous"]:
            yield "untimed: its use of mmap or of asynchronous I/O is in no request's latency"

    def requests(self, timings: Timings, stats: Stats) -> None:
        return None

    def why_not_direct(self, stats: Stats) -> str | None:
        if stats["shim.programs"] or stats["workload.threads"] or self._words("workload.setup"):
            return None
        return "the program is statically linked, so it ran without the shim"

    def breakdown(self, timings: Timings, stats: Stats, tsc_hertz: float) -> stages.Stages | None:
        """There are stages only if each call was one command, and the drive had no other."""
        queues = self.path.queues
        if not (
            stats["ssd.commands"] == stats[f"{queues}.commands"] == timings.ios
            and stats[f"{queues}.bytes"] == timings.bytes
        ):
            return None
        divided = stages.divide(timings, stats, tsc_hertz, stages.device_ps(stats, [queues]))
        # A write to the page cache returns before its command starts.
        return divided if divided["software"] >= 0 else None

    def cautions(self, has_breakdown: bool) -> Iterator[str]:
        if self.tenant["background"]:
            yield "program: it ran over and over, for as long as the other tenants"


def _as_one_request(region: Region) -> Timings:
    return Timings(
        ios=1,
        bytes=0,
        iops=PS_PER_SECOND / region.elapsed_ps,
        latency_ns=dict.fromkeys(("mean", *PERCENTILES), region.elapsed_ps / PS_PER_NS),
        most_under_way=1,
        latencies=Latencies.counted({region.elapsed_ps: 1}),
    )
