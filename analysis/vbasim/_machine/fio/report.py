# SPDX-License-Identifier: BSD-3-Clause
"""Reads fio's report, and the times that our timer in fio sends (workloads/fio/timer.c)."""

from __future__ import annotations

import dataclasses
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vbasim._base.errors import RunError
from vbasim._config.units import NS_PER_SECOND, PS_PER_NS
from vbasim._machine.fio.reading import Job
from vbasim._results.record import Region
from vbasim._results.samples import Latencies
from vbasim._results.timings import DIRECTIONS, Direction, Group, Timings, rank, shown, summary

# fio's names for what a result has apart.
_KINDS = {"reads": "read", "writes": "write", "trims": "trim", "flushes": "sync"}
_REPORT = '{\n  "fio version"'
# The share of fio's commands that may be other than its requests, such as reads of metadata.
_OTHER_COMMANDS = 0.01
_SHOWN = 2000


@dataclass(frozen=True)
class _Turn:
    """A job that has made requests."""

    job: Job
    report: Mapping[str, Any]
    first_ns: int
    last_ns: int


def timings(region: Region, jobs: Sequence[Job]) -> Timings:
    """Summarise the jobs that have statistics, and each group of jobs if there are several."""
    region.require_success("fio")
    output = region.stream("stdout").decode(errors="replace")
    try:
        decoder = json.JSONDecoder(strict=False)
        reports = decoder.raw_decode(output, output.rindex(_REPORT))[0]["jobs"]
        times = np.frombuffer(region.stream("samples"), "<i8").reshape(-1, 2).tolist()
        turns = [
            _Turn(job, report, first, last)
            for job, report, (first, last) in zip(jobs, reports, times, strict=True)
            if first
        ]
        whole = _summarise([turn for turn in turns if turn.job.is_reported])
        groups = list(_groups(turns))
    except (ValueError, LookupError, TypeError):
        raise RunError(f"fio wrote no report of each job:\n{output[-_SHOWN:]}") from None
    if not whole:
        raise RunError("fio timed no reads, writes or trims")
    return dataclasses.replace(
        whole,
        has_other_commands=region.stats["ssd.commands"] > whole.ios * (1 + _OTHER_COMMANDS)
        or not whole.directions,
        groups=groups if len(groups) > 1 else (),
    )


def _groups(turns: Sequence[_Turn]) -> Iterator[Group]:
    """A group has the name of its first job, in the letters that a tenant's name may have."""
    members: dict[tuple[int, bool], list[_Turn]] = {}
    for turn in turns:
        members.setdefault((turn.job.group, turn.job.is_reported), []).append(turn)
    taken = {"default", "workload", *_KINDS}
    for (_, is_reported), own in members.items():
        stem = re.sub(r"^(?![A-Za-z])", "job", re.sub(r"[^A-Za-z0-9_-]", "_", own[0].job.name))
        candidates = (stem, *(f"{stem}-{number}" for number in range(2, len(members) + 2)))
        taken.add(name := next(each for each in candidates if each not in taken))
        if figures := _summarise(own):
            yield Group(name, not is_reported, figures)


def _add_up(reports: Iterable[Mapping[str, Any]]) -> tuple[Direction, Latencies] | None:
    ios = moved = timed = total_ns = 0
    histogram: Counter[int] = Counter()  # by picoseconds
    for report in reports:
        latency = report["lat_ns"]
        # fio times fdatasync, but leaves it out of its count of syncs.
        ios += max(report["total_ios"], latency["N"])
        moved += report.get("io_bytes", 0)
        timed += latency["N"]
        total_ns += latency["mean"] * latency["N"]
        histogram.update({int(ns) * PS_PER_NS: n for ns, n in latency.get("bins", {}).items()})
    if not (ios and timed and histogram):
        return None
    latencies = Latencies.counted(histogram)
    return Direction(ios, moved, summary(total_ns / timed, rank(latencies))), latencies


def _summarise(turns: Sequence[_Turn]) -> Timings | None:
    """The requests are the reads and writes or, if there are none, the trims."""

    def of(*names: str) -> tuple[Direction, Latencies] | None:
        return _add_up(turn.report[_KINDS[name]] for turn in turns for name in names)

    apart = {name: found[0] for name in _KINDS if (found := of(name))}
    busy_ns, most_under_way = _at_work(turns)
    if not (busy_ns and (found := of(*DIRECTIONS) or of("trims"))):
        return None
    total, latencies = found
    return Timings(
        ios=total.ios,
        bytes=total.bytes,
        iops=total.ios * NS_PER_SECOND / busy_ns,
        latency_ns=total.latency_ns,
        most_under_way=most_under_way,
        quantiles_ns=shown(rank(latencies), total.ios),
        directions={name: own for name, own in apart.items() if name in DIRECTIONS},
        commands={name: own for name, own in apart.items() if name not in DIRECTIONS},
        latencies=latencies,
    )


def _at_work(turns: Sequence[_Turn]) -> tuple[int, float]:
    """Return the nanoseconds for which some job was at work, and the mean of their queues' room."""
    busy = room = until = 0
    for turn in sorted(turns, key=lambda turn: turn.first_ns):
        busy += max(0, turn.last_ns - max(turn.first_ns, until))
        room += (turn.last_ns - turn.first_ns) * turn.job.depth
        until = max(until, turn.last_ns)
    return busy, room / busy if busy else 0
