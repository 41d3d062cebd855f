# SPDX-License-Identifier: BSD-3-Clause
"""workload.fio: checks a job file, runs it and reads fio's report."""

from __future__ import annotations

import configparser
import json
from collections import Counter
from pathlib import Path

import numpy as np

from ._config import Config
from ._errors import InputError, RunError
from ._guest.job import Job
from ._record import Record
from ._timings import PERCENTILES, Timings

_LARGEST_FILE = 2**20
_GUEST_PATH = "/opt/job.fio"
_ENGINES = ("psync", "sync")
# Whole latencies go into the histogram, and files that fio makes get written extents.
_PREAMBLE = "[global]\nlat_percentiles=1\noverwrite=1\n"
_SHORT_RUN_MS = 100


def _text(config: Config) -> str:
    path = Path(str(config["workload.fio"]))
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"workload.fio: {path} is over the limit of {_LARGEST_FILE} bytes")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"workload.fio: {path} must be saved as UTF-8") from None
    return "".join(f"{line.strip()}\n" for line in text.splitlines())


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


def check_job(config: Config) -> int:
    """Refuse a job file that would not measure the path. Return the most jobs at once."""
    where = f"workload.fio: {config['workload.fio']}"
    jobs = _jobs(config)
    if not jobs:
        raise InputError(f"{where} has no job")
    most = running = 0
    for options in jobs:
        if (engine := options.get("ioengine", "psync")) not in _ENGINES:
            raise InputError(f"{where}: ioengine={engine}; these paths need psync or sync")
        direct = options.get("direct", "0") != "0" or options.get("buffered") == "0"
        if config["path"] == "sync" and not direct:
            raise InputError(f"{where}: path=sync needs direct=1, or it times the page cache")
        count = options.get("numjobs") or "1"
        if not count.isdecimal():
            raise InputError(f"{where}: numjobs={count} must be a plain number")
        if options.get("stonewall", options.get("wait_for_previous", "0")) != "0":
            running = 0
        running += int(count)
        most = max(most, running)
    return most


def job(config: Config) -> Job:
    """Return the job that runs the job file."""
    text = (_PREAMBLE + _text(config)).encode()
    fio = Job(["fio", "--output-format=json+", _GUEST_PATH], {_GUEST_PATH: text})
    fio.put_fio()
    return fio


def timings(record: Record) -> Timings:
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

    ranks = np.quantile(
        list(histogram),
        list(PERCENTILES.values()),
        weights=list(histogram.values()),
        method="inverted_cdf",
    )
    milliseconds = group_ms.total()
    rough = f"iops is rough: fio ran for {milliseconds} whole ms, which includes opening files"
    return Timings(
        ios=ios,
        bytes=size,
        iops=ios * 1000 / milliseconds,
        latency_ns={
            "mean": total_ns / timed,
            **dict(zip(PERCENTILES, map(float, ranks), strict=True)),
        },
        notes=(rough,) if milliseconds < _SHORT_RUN_MS else (),
    )
