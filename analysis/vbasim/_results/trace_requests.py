# SPDX-License-Identifier: BSD-3-Clause
"""The requests of a trace, and which of the drive's commands each one caused.

No command says which request it is for, as a real one would not. A command belongs to a request of
its tenant that was under way all the while. If several were, the job that explains all of its
queue's commands decides, and then the offset that lies as far from its address as other commands'
do. A command that still fits several is left without a request.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vbasim._config.units import PS_PER_NS
from vbasim._results.samples import Kind, SampleFile
from vbasim._results.trace_spans import Activity

# The guest's clock is set against the simulator's to within this.
_SLACK_PS = 100_000
# Samples give ends in whole nanoseconds, so a request may seem to arrive just before the region.
_ROUNDING_PS = 2 * PS_PER_NS
# A drive has fewer blocks than this, and a VBA is far higher.
_LEAST_VBA = 2**40


@dataclass(frozen=True)
class Source:
    """One tenant's samples."""

    tenant: int
    name: str
    samples: Path
    requests: Path
    has_directions: bool
    block_size: int


@dataclass
class _Request:
    job: int
    is_write: bool
    arrival: int
    issue: int
    end: int
    offset: int
    commands: list[Activity] = field(default_factory=list)


def activities(source: Source, commands: Sequence[Activity], origin_ps: int) -> Iterator[Activity]:
    """Yield the tenant's requests, in order. Each has the `children` that it caused."""
    own = [command for command in commands if command.details["tenant"] == source.tenant]
    until = max((command.end for command in commands), default=0)
    requests = [r for r in _read(source, origin_ps) if r.end >= 0 and r.issue <= until]
    requests.sort(key=lambda request: request.issue)
    _match(requests, own, source.block_size)
    for request in (each for each in requests if each.arrival >= 0):
        name = ("write" if request.is_write else "read") if source.has_directions else "operation"
        details = {"tenant": source.tenant, "job": request.job}
        details |= {"offset": request.offset} if source.has_directions else {}
        steps = [step for step in _steps(request) if step[1] < step[2]]
        place = f"{source.name}, job {request.job}"
        yield Activity(name, request.arrival, request.end, details, steps, place, request.commands)


def _read(source: Source, origin: int) -> Iterator[_Request]:
    file, header = SampleFile(source.requests), SampleFile(source.samples).header()
    if not header:
        return
    marks = [int(ns) for chunk in file.values(Kind.OPENED, Kind.CLOSED) for ns in chunk]
    opened, closed = (ns * PS_PER_NS - origin for ns in marks)
    pace = (closed - opened) / header[0]
    latest = dict.fromkeys(Kind, 0)
    is_write = False
    for chunk in file.words():
        for kind, job, value in zip(*(part.tolist() for part in chunk), strict=True):
            latest[kind] = value
            is_write = kind == Kind.WRITE or (is_write and kind != Kind.READ)
            if kind == Kind.OFFSET:
                end = opened + round(latest[Kind.END] * PS_PER_NS * pace)
                arrival = end - latest[Kind.WRITE if is_write else Kind.READ]
                if -_ROUNDING_PS <= arrival < 0:
                    arrival, end = 0, end - arrival
                issue = arrival + latest[Kind.WAIT] * PS_PER_NS
                yield _Request(job, is_write, arrival, issue, end, value)


def _fitting(
    requests: Sequence[_Request], commands: Sequence[Activity]
) -> Iterator[tuple[Activity, list[_Request]]]:
    """Yield each command with the requests that were under way during all of it."""
    under_way: list[_Request] = []
    issued = 0
    for command in commands:
        while issued < len(requests) and requests[issued].issue <= command.begin + _SLACK_PS:
            under_way.append(requests[issued])
            issued += 1
        under_way = [request for request in under_way if request.end >= command.begin]
        if fitting := [each for each in under_way if each.end + _SLACK_PS >= command.end]:
            yield command, fitting


def _match(requests: Sequence[_Request], commands: Sequence[Activity], block_size: int) -> None:
    def distance(command: Activity, request: _Request) -> tuple[str, int]:
        address = command.details["address"]
        is_lba = "queue" in command.details and address < _LEAST_VBA
        return command.name, address * (block_size if is_lba else 1) - request.offset

    of_place = Counter[str]()
    of_job, distances = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    for command, fitting in _fitting(requests, commands):
        of_place[command.place] += 1
        of_job.update({(command.place, request.job) for request in fitting})
        distances.update({distance(command, request) for request in fitting})
    for command, fitting in _fitting(requests, commands):
        merits = [
            (
                of_job[command.place, request.job] == of_place[command.place],
                distances[distance(command, request)],
            )
            for request in fitting
        ]
        if merits.count(best := max(merits)) == 1:
            fitting[merits.index(best)].commands.append(command)


def _steps(request: _Request) -> Iterator[tuple[str, int, int]]:
    """Software has whatever time of a request no command of its has."""
    yield "queue", request.arrival, request.issue
    spans: list[list[int]] = []
    for command in request.commands:
        begin, end = max(command.begin, request.issue), min(command.end, request.end)
        if spans and begin <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([begin, end])
    time = request.issue
    for begin, end in spans:
        yield "software", time, begin
        yield "drive", begin, end
        time = end
    if spans:
        yield "software", time, request.end
