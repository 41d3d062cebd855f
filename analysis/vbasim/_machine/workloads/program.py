# SPDX-License-Identifier: BSD-3-Clause
"""workload.program, and the programs of `exec`: a command with its files."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from vbasim._base.errors import InputError
from vbasim._base.places import build_directory
from vbasim._config.config import PS_PER_NS, PS_PER_SECOND, Config
from vbasim._machine.guest.job import Job, check_room
from vbasim._results.record import Record
from vbasim._results.timings import PERCENTILES, Timings

_TIMER = "/bin/runtimer"


def mentions_fio(arguments: Sequence[str]) -> bool:
    return any(re.search(r"\bfio\b", word) for word in arguments)


def readable(paths: Iterable[str | os.PathLike[str]], option: str) -> list[Path]:
    files = [Path(path) for path in paths]
    for file in files:
        if not (file.is_file() and os.access(file, os.R_OK)):
            raise InputError(f"{option} {file}: is not a readable file")
    return files


def job_of(arguments: Sequence[str], files: Sequence[Path]) -> Job:
    """Return the job that runs a program."""
    made = Job(arguments)
    made.put(files)
    if mentions_fio(arguments):
        made.put_fio()
    return made


def check(config: Config) -> int:
    check_room(readable(config.files_to_put(), "workload.put"), config)
    return 1


def job(config: Config) -> Job:
    made = job_of(shlex.split(str(config["workload.program"])), config.files_to_put())
    files = {**made.files, _TIMER: build_directory() / "guest/runtimer"}
    return Job([_TIMER, *made.arguments], files, self_marks=True)


def timings(config: Config, record: Record) -> Timings:
    """Count the whole of the program as one request."""
    record.require_success("the program")
    return Timings(
        ios=1,
        bytes=0,
        iops=PS_PER_SECOND / record.elapsed_ps,
        latency_ns=dict.fromkeys(("mean", *PERCENTILES), record.elapsed_ps / PS_PER_NS),
        most_under_way=1,
        notes=("program: the latency is that of its whole run, up to its call of exit",),
    )


def most_written(config: Config) -> int | None:
    return None
