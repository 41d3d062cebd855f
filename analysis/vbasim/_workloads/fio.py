# SPDX-License-Identifier: BSD-3-Clause
"""workload.fio: checks a job file, runs it and reads fio's report."""

from __future__ import annotations

import configparser
import dataclasses
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np

from .._config import Config
from .._errors import InputError, RunError
from .._files import read_text
from .._guest.job import Job
from .._record import Record
from .._timings import Timings, percentiles, rank, shown

_LARGEST_FILE = 2**20
_GUEST_PATH = "/opt/job.fio"
_SYNCHRONOUS = ("psync", "sync")
# fio would use the other two paths' blocks with no regard for the file system.
_ENGINES = {"libaio": ("libaio",), "io_uring": ("io_uring",), "passthru": (), "raw": ()}
# Whole latencies go into the histogram, and files that fio makes get written extents.
_PREAMBLE = "[global]\nlat_percentiles=1\noverwrite=1\n"
_SHORT_RUN_MS = 100
_SIZE_OPTION = re.compile(
    r"^(bs|ba|block(size|align)|(file|io_?)?size|io_limit|offset|rate|zone)\w*\s*=.*", re.MULTILINE
)
_BINARY_UNIT = re.compile(r"(\d) ?([KMGT])iB", re.IGNORECASE)


def _as_saved(config: Config) -> str:
    lines = read_text(Path(str(config["workload.fio"])), _LARGEST_FILE).splitlines()
    return "".join(f"{line.strip()}\n" for line in lines)


def _text(config: Config) -> str:
    """Return the job, with 4KiB as 4k. Unless told otherwise, fio takes it for 4,000 bytes."""
    text = _as_saved(config)
    if re.search(r"^kb_base", text, re.MULTILINE):
        return text
    return _SIZE_OPTION.sub(lambda line: _BINARY_UNIT.sub(r"\1\2", line[0]), text)


def _jobs(config: Config) -> list[dict[str, str | None]]:
    """Return each job's options, with those of the [global] sections above it."""
    # Numbering the sections keeps them apart: fio allows a name more than once.
    lines = _text(config).splitlines()
    numbered = [f"[{n}:{line[1:]}" if line[:1] == "[" else line for n, line in enumerate(lines)]
    parser = configparser.ConfigParser(
        allow_no_value=True,
        strict=False,
        interpolation=None,
        delimiters=("=",),
        inline_comment_prefixes=("#", ";"),
    )
    try:
        parser.read_string("\n".join(numbered), str(config["workload.fio"]))
    except configparser.Error as error:
        raise InputError(f"workload.fio: {error}") from None
    shared: dict[str, str | None] = {}
    jobs = []
    for name in parser.sections():
        if name.partition(":")[2] == "global":
            shared.update(parser[name])
        else:
            jobs.append({**shared, **parser[name]})
    return jobs


def _check_path(config: Config, options: dict[str, str | None], where: str) -> None:
    path = str(config["path"])
    if not (engines := _ENGINES.get(path, _SYNCHRONOUS)):
        raise InputError(f"path={path}: only the load generator and our B+-tree can use it")
    if (engine := options.get("ioengine", "psync")) not in engines:
        raise InputError(f"{where}: ioengine={engine}; path={path} needs {' or '.join(engines)}")
    direct = options.get("direct", "0") != "0" or options.get("buffered") == "0"
    if config.uses_kernel_queues() and not direct:
        raise InputError(f"{where}: path={path} needs direct=1, or it times the page cache")
    if options.get("sqthread_poll", "0") != "0" and config["cpu.cores"] == 1:
        raise InputError(f"{where}: sqthread_poll needs a second core, and so host=gem5")


def check(config: Config) -> int:
    """Refuse a job file that would not measure the path. Return the most jobs at once."""
    where = f"workload.fio: {config['workload.fio']}"
    jobs = _jobs(config)
    if not jobs:
        raise InputError(f"{where} has no job")
    most = running = 0
    for options in jobs:
        _check_path(config, options, where)
        count = options.get("numjobs") or "1"
        if not count.isdecimal():
            raise InputError(f"{where}: numjobs={count} must be a plain number")
        if options.get("stonewall", options.get("wait_for_previous", "0")) != "0":
            running = 0
        running += int(count)
        most = max(most, running)
    return most


def job_of(text: str) -> Job:
    """Return the job that runs the text of a job file."""
    files: dict[str, Path | bytes] = {_GUEST_PATH: (_PREAMBLE + text).encode()}
    fio = Job(["fio", "--output-format=json+", _GUEST_PATH], files)
    fio.put_fio()
    return fio


def job(config: Config) -> Job:
    return job_of(_text(config))


def timings(config: Config, record: Record) -> Timings:
    found = report(record)
    if _text(config) == _as_saved(config):
        return found
    note = "units: the job's KiB, MiB and GiB were read as powers of 1,024; fio alone uses 1,000"
    return dataclasses.replace(found, notes=(*found.notes, note))


def report(record: Record) -> Timings:
    """Summarise fio's reads and writes over all its jobs."""
    record.require_success("fio")
    output = record.stream("stdout").decode(errors="replace")
    try:
        jobs = json.JSONDecoder().raw_decode(output, output.index("{\n"))[0]["jobs"]
    except ValueError:
        raise RunError(f"fio wrote no report:\n{output}") from None

    histogram: Counter[int] = Counter()
    group_ms: Counter[int] = Counter()
    ios = size = timed = total_ns = 0
    for each in jobs:
        for direction in (each["read"], each["write"]):
            latency = direction["lat_ns"]
            ios += direction["total_ios"]
            size += direction["io_bytes"]
            timed += latency["N"]
            total_ns += latency["mean"] * latency["N"]
            histogram.update({int(ns): n for ns, n in latency.get("bins", {}).items()})
        runtime = max(each["read"]["runtime"], each["write"]["runtime"], 1)
        group_ms[each["groupid"]] = max(group_ms[each["groupid"]], runtime)
    if not timed or not histogram:
        raise RunError("fio recorded no latencies: it did no I/O, or its job turns them off")

    quantiles = rank(np.array(list(histogram)), list(histogram.values()))
    milliseconds = group_ms.total()
    rough = f"iops is rough: fio ran for {milliseconds} whole ms, which includes opening files"
    return Timings(
        ios=ios,
        bytes=size,
        iops=ios * 1000 / milliseconds,
        latency_ns={"mean": total_ns / timed, **percentiles(quantiles)},
        quantiles_ns=shown(quantiles, timed),
        notes=(rough,) if milliseconds < _SHORT_RUN_MS else (),
    )
