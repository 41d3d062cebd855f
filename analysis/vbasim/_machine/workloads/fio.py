# SPDX-License-Identifier: BSD-3-Clause
"""workload.fio: runs a job file, and reads fio's report and our timer's."""

from __future__ import annotations

import json
from collections import Counter
from pathlib import Path

import numpy as np

from vbasim._base.errors import RunError
from vbasim._config.config import Config
from vbasim._machine.guest.image import WORKLOAD_FILE
from vbasim._machine.guest.job import Job
from vbasim._machine.workloads import fio_job
from vbasim._results.record import Record
from vbasim._results.timings import Timings, percentiles, rank, shown
from vbasim_parameters.kinds import SIZE

_GUEST_PATH = "/opt/job.fio"
_NS_PER_SECOND = 10**9
_UNITS = "units: the job's KiB, MiB and GiB were read as powers of 1,024; fio alone uses 1,000"
# The share of fio's commands that may be other than its requests, such as reads of metadata.
_OTHER_COMMANDS = 0.01

check = fio_job.check


def job(config: Config) -> Job:
    files: dict[str, Path | bytes] = {_GUEST_PATH: fio_job.text(config).encode()}
    arguments = ["fio", "--output-format=json+", _GUEST_PATH]
    made = Job(arguments, files, self_marks=True, environment=["VBASIM_FIO_TIMER=1"])
    made.put_fio()
    return made


def most_written(config: Config) -> int | None:
    return 0 if all(_only_reads(each, config) for each in fio_job.jobs(config)) else None


def _only_reads(each: fio_job.Job, config: Config) -> bool:
    """fio lays out a file that is absent or too short, even to read it."""
    try:
        end = sum(SIZE.parse(each.value(name, "0")) for name in ("offset", "size", "filesize"))
    except ValueError:
        return False
    is_there = each.value("filename") == WORKLOAD_FILE and end <= config.number(
        "workload.file_size"
    )
    return is_there and each.value("rw", "read").endswith("read")


def _at_work(record: Record) -> tuple[int, float]:
    """Return the nanoseconds for which some job was at work, and the mean of their queues' room."""
    turns = np.frombuffer(record.stream("samples"), "<i8").reshape(-1, 3).tolist()
    busy = room = until = 0
    for first, last, depth in sorted(turn for turn in turns if turn[2]):
        busy += max(0, last - max(first, until))
        room += (last - first) * depth
        until = max(until, last)
    return busy, room / busy if busy else 0


def timings(config: Config, record: Record) -> Timings:
    """Summarise fio's reads and writes over all its jobs."""
    record.require_success("fio")
    output = record.stream("stdout").decode(errors="replace")
    histogram: Counter[int] = Counter()
    ios = size = timed = total_ns = 0
    try:
        for each in json.JSONDecoder().raw_decode(output, output.index("{\n"))[0]["jobs"]:
            for direction in (each["read"], each["write"]):
                latency = direction["lat_ns"]
                ios += direction["total_ios"]
                size += direction["io_bytes"]
                timed += latency["N"]
                total_ns += latency["mean"] * latency["N"]
                histogram.update({int(ns): n for ns, n in latency.get("bins", {}).items()})
    except (ValueError, LookupError):
        raise RunError(f"fio wrote no report:\n{output}") from None
    busy_ns, most_under_way = _at_work(record)
    if not (timed and histogram and busy_ns):
        raise RunError("fio timed no reads or writes")

    quantiles = rank(np.array(list(histogram)), list(histogram.values()))
    return Timings(
        ios=ios,
        bytes=size,
        iops=ios * _NS_PER_SECOND / busy_ns,
        latency_ns={"mean": total_ns / timed, **percentiles(quantiles)},
        most_under_way=most_under_way,
        quantiles_ns=shown(quantiles, timed),
        notes=(_UNITS,) if fio_job.has_binary_units(config) else (),
        has_other_commands=record.stats["ssd.commands"] > ios * (1 + _OTHER_COMMANDS),
    )
