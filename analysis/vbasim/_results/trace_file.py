# SPDX-License-Identifier: BSD-3-Clause
"""Turns the models' spans into trace.json, in the Trace Event format that Perfetto opens."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vbasim._base.errors import InputError
from vbasim._base.writing import write_text
from vbasim._config.config import Config
from vbasim._config.units import PS_PER_NS

SPANS = "spans"

_MOST_COMMANDS = 100_000
_NS_PER_US = 1000
_DRIVE, _IOMMU = 1, 2
_ADDRESSES = ("address", "buffer")

Event = dict[str, Any]
Step = tuple[str, int, int]


@dataclass
class _Activity:
    """A command or a translation, with times in picoseconds."""

    name: str
    begin: int
    end: int
    details: dict[str, int]
    steps: list[Step]
    track: int = 0

    def process(self) -> int:
        return _IOMMU if "fault" in self.details else _DRIVE

    def place(self) -> str:
        owner = next(key for key in ("queue", "channel", "pasid") if key in self.details)
        return f"{owner.upper() if owner == 'pasid' else owner} {self.details[owner]}"


def check(configs: Sequence[Config], out: object) -> None:
    if out is None:
        raise InputError("trace: needs `out`, a directory to write it in")
    for config in configs:
        if (ios := config.number("workload.ios") * config.number("workload.jobs")) > _MOST_COMMANDS:
            raise InputError(f"trace: is limited to {_MOST_COMMANDS} requests, not {ios}")


def convert(spans: Path, trace: Path, origin_ps: int) -> bool:
    """Write the trace of the region that begins at `origin_ps`. Say whether it is whole."""
    with spans.open() as lines:
        activities = sorted(_read(lines, origin_ps), key=lambda activity: activity.begin)
        whole = next(lines, None) is None
    events = [*_lay_out(activities), *_slices(activities), *_arrows(activities)]
    document = {"displayTimeUnit": "ns", "otherData": {"format": 1}, "traceEvents": events}
    write_text(trace, json.dumps(document, separators=(",", ":")))
    spans.unlink()
    return whole


def _read(lines: Iterable[str], origin: int) -> Iterator[_Activity]:
    steps: dict[str, list[Step]] = {}
    commands = 0
    for line in lines:
        number, begin, end, name, *pairs = line.rstrip("\n").split("\t")
        times = int(begin) - origin, int(end) - origin
        if not pairs:
            steps.setdefault(number, []).append((name, *times))
            continue
        details = dict(zip(pairs[::2], map(int, pairs[1::2]), strict=True))
        activity = _Activity(name, *times, details, steps.pop(number, []))
        if activity.begin >= 0:
            yield activity
            commands += activity.process() == _DRIVE
        if commands == _MOST_COMMANDS:
            return


def _lay_out(activities: Sequence[_Activity]) -> Iterator[Event]:
    """Give each activity a track on which it overlaps no other, and name the tracks."""
    for process, name in ((_DRIVE, "Drive"), (_IOMMU, "IOMMU")):
        yield {"ph": "M", "name": "process_name", "pid": process, "args": {"name": name}}
    lanes: dict[str, list[_Activity]] = {}
    tracks = _IOMMU
    for activity in activities:
        latest = lanes.setdefault(activity.place(), [])
        lane = next((n for n, last in enumerate(latest) if last.end <= activity.begin), len(latest))
        if lane == len(latest):
            latest.append(activity)
            activity.track = tracks = tracks + 1
            name = f"{activity.place()}, lane {lane}"
            yield {"ph": "M", "name": "thread_name", **_on_track(activity), "args": {"name": name}}
        activity.track, latest[lane] = latest[lane].track, activity


def _on_track(activity: _Activity) -> Event:
    return {"pid": activity.process(), "tid": activity.track}


def _ns(ps: int) -> int:
    """Perfetto keeps whole nanoseconds. Rounding each end the same way keeps slices nested."""
    return (ps + PS_PER_NS // 2) // PS_PER_NS


def _slices(activities: Sequence[_Activity]) -> Iterator[Event]:
    for each in activities:
        details = {key: hex(n) if key in _ADDRESSES else n for key, n in each.details.items()}
        for index, (name, begin, end) in enumerate(
            [(each.name, each.begin, each.end), *each.steps]
        ):
            yield {
                "ph": "X",
                "name": name,
                **_on_track(each),
                "ts": _ns(begin) / _NS_PER_US,
                "dur": (_ns(end) - _ns(begin)) / _NS_PER_US,
                "args": {"ps": end - begin, **({} if index else details)},
            }


def _arrows(activities: Sequence[_Activity]) -> Iterator[Event]:
    """Join a command to the walks for its VBA and for the start of its buffer."""
    latest: dict[tuple[int, int], _Activity] = {}
    for number, each in enumerate(activities):
        if "pasid" not in each.details:
            continue
        pasid = each.details["pasid"]
        if each.process() == _DRIVE:
            latest |= {(pasid, each.details[key]): each for key in _ADDRESSES}
        elif (command := latest.get((pasid, each.details["address"]))) and command.end >= each.end:
            arrow = {"name": "translation", "cat": "ats", "id": number}
            time = _ns(each.begin) / _NS_PER_US
            yield {"ph": "s", **arrow, **_on_track(command), "ts": time}
            yield {"ph": "f", "bp": "e", **arrow, **_on_track(each), "ts": time}
