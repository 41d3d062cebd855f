# SPDX-License-Identifier: BSD-3-Clause
"""workload.fio: runs a job file, and reads fio's report and our timer's."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from vbasim._base.errors import InputError, RunError
from vbasim._config.units import NS_PER_SECOND, PS_PER_NS
from vbasim._config.value_kinds import FILE
from vbasim._config.values import GUEST
from vbasim._machine import stages
from vbasim._machine.counts import Stats
from vbasim._machine.demand import Demand, Requests
from vbasim._machine.guest import workload_file
from vbasim._machine.guest.program import Program, own_path
from vbasim._machine.workloads import fio_job
from vbasim._machine.workloads.base import Workload
from vbasim._results.record import Region
from vbasim._results.samples import Latencies
from vbasim._results.timings import DIRECTIONS, Direction, Timings, rank, shown, summary
from vbasim_parameters.kinds import SIZE
from vbasim_parameters.parameter import Parameter

_GUEST_PATH = "/opt/job.fio"
_UNITS = "units: the job's KiB, MiB and GiB were read as powers of 1,024; fio alone uses 1,000"
# The share of fio's commands that may be other than its requests, such as reads of metadata.
_OTHER_COMMANDS = 0.01


@dataclass
class _Tally:
    """A sum over some of the directions of some jobs in fio's report."""

    ios: int = 0
    bytes: int = 0
    timed: int = 0
    total_ns: float = 0
    histogram: Counter[int] = field(default_factory=Counter)  # by picoseconds

    def add(self, direction: Mapping[str, Any]) -> None:
        latency = direction["lat_ns"]
        self.ios += direction["total_ios"]
        self.bytes += direction["io_bytes"]
        self.timed += latency["N"]
        self.total_ns += latency["mean"] * latency["N"]
        self.histogram.update({int(ns) * PS_PER_NS: n for ns, n in latency.get("bins", {}).items()})

    def direction(self) -> Direction:
        quantiles = rank(Latencies.counted(self.histogram))
        return Direction(self.ios, self.bytes, summary(self.total_ns / self.timed, quantiles))


class Fio(Workload):
    name = "fio"
    key = "workload.fio"
    keys = (
        Parameter(key, FILE, "", "A fio job file, in place of the load generator", hosts=GUEST),
    )

    def _file(self) -> Path:
        return Path(str(self.tenant[self.key]))

    def check_engine(self) -> None:
        """fio has engines of its own, and `check` looks at them."""

    def check(self) -> None:
        if not self.path.fio_engines:
            raise self.tenant.refusal("path", "only the load generator and our B+-tree can use it")
        try:
            for job in fio_job.jobs(self._file()):
                self._check_job(job)
            if not self.demand().jobs:
                raise InputError("it has no job")
        except InputError as error:
            raise InputError(f"{self.key}: {self._file()}: {error}") from None

    def _check_job(self, job: fio_job.Job) -> None:
        """Refuse a job that would not measure the path."""
        path, engines = self.path.name, self.path.fio_engines
        if (engine := job.value("ioengine", "psync")) not in engines:
            raise InputError(f"ioengine={engine}; path={path} needs {' or '.join(engines)}")
        if self.path.needs_o_direct and not job.is_direct():
            cause = f"{line} comes last, and " if (line := job.written("direct")) else ""
            raise InputError(f"{cause}path={path} needs direct=1, or it times the page cache")
        if self.tenant["background"] and (job.number("stonewall", 0) or job.value("wait_for")):
            raise InputError("in the background no job ends, so none can wait for another")
        if job.value("io_submit_mode") == "offload":
            raise InputError("io_submit_mode=offload would time the hand-over to fio's workers")
        if job.number("verify_only", 0) and "read" not in job.value("rw", "read"):
            raise InputError("verify_only makes fio count writes that it does not issue")

    def demand(self) -> Demand:
        jobs = fio_job.most_at_once(self._file())
        polled = [job for job in fio_job.jobs(self._file()) if job.number("sqthread_poll", 0)]
        pollers = min(jobs, sum(job.number("numjobs", 1) for job in polled))
        return Demand(key=self.key, jobs=jobs, pollers=pollers)

    def targets(self) -> list[str]:
        return ["fio"]

    def program(self) -> Program:
        place = own_path(self.tenant, _GUEST_PATH)
        text = fio_job.text(self._file(), is_endless=bool(self.tenant["background"]))
        program = Program(
            ["fio", "--output-format=json+", place],
            {place: text.encode()},
            self_marks=True,
            environment=["VBASIM_FIO_TIMER=1"],
        )
        program.put_fio()
        return program

    def most_written(self) -> int | None:
        return 0 if all(map(self._only_reads, fio_job.jobs(self._file()))) else None

    def _only_reads(self, job: fio_job.Job) -> bool:
        """fio writes out a file that is absent or too short, even to read it."""
        try:
            end = sum(SIZE.parse(job.value(name, "0")) for name in ("offset", "size", "filesize"))
        except ValueError:
            return False
        fits = end <= self.tenant.number("workload.file_size")
        is_there = fits and job.value("filename") == workload_file.NAME
        return is_there and job.value("rw", "read").endswith("read")

    def timings(self, region: Region) -> Timings:
        """Summarise fio's reads and writes over all its jobs."""
        region.require_success("fio")
        output = region.stream("stdout").decode(errors="replace")
        tallies = {name: _Tally() for name in DIRECTIONS}
        total = _Tally()
        try:
            for each in json.JSONDecoder().raw_decode(output, output.index("{\n"))[0]["jobs"]:
                for name, tally in tallies.items():
                    tally.add(each[name.removesuffix("s")])
                    total.add(each[name.removesuffix("s")])
        except (ValueError, LookupError):
            raise RunError(f"fio wrote no report:\n{output}") from None
        busy_ns, most_under_way = _at_work(region)
        if not (total.timed and total.histogram and busy_ns):
            raise RunError("fio timed no reads or writes")

        latencies = Latencies.counted(total.histogram)
        return Timings(
            ios=total.ios,
            bytes=total.bytes,
            iops=total.ios * NS_PER_SECOND / busy_ns,
            latency_ns=total.direction().latency_ns,
            most_under_way=most_under_way,
            quantiles_ns=shown(rank(latencies), total.timed),
            has_other_commands=region.stats["ssd.commands"] > total.ios * (1 + _OTHER_COMMANDS),
            directions={name: each.direction() for name, each in tallies.items() if each.histogram},
            latencies=latencies,
        )

    def requests(self, timings: Timings, stats: Stats) -> Requests:
        return Requests(count=timings.ios, is_exact=False, are_batched=True)

    def breakdown(self, timings: Timings, stats: Stats, tsc_hertz: float) -> stages.Stages | None:
        if timings.has_other_commands:
            return None
        device = stages.device_ps(stats, [self.path.queues])
        each_ps = sum(device.values()) / stats[f"{self.path.queues}.commands"]
        return stages.divide(timings, stats, tsc_hertz, device, each_ps)

    def cautions(self, has_breakdown: bool) -> Iterator[str]:
        if fio_job.has_binary_units(self._file()):
            yield _UNITS
        yield from super().cautions(has_breakdown)


def _at_work(region: Region) -> tuple[int, float]:
    """Return the nanoseconds for which some job was at work, and the mean of their queues' room."""
    turns = np.frombuffer(region.stream("samples"), "<i8").reshape(-1, 3).tolist()
    busy = room = until = 0
    for first, last, depth in sorted(turn for turn in turns if turn[2]):
        busy += max(0, last - max(first, until))
        room += (last - first) * depth
        until = max(until, last)
    return busy, room / busy if busy else 0
