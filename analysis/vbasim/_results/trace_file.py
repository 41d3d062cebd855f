# SPDX-License-Identifier: BSD-3-Clause
"""Writes trace.json, in the Trace Event format that Perfetto opens."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from vbasim._base.errors import InputError
from vbasim._base.writing import write_text
from vbasim._config.config import Config
from vbasim._config.units import PS_PER_NS
from vbasim._results import trace_requests, trace_spans
from vbasim._results.trace_spans import MOST_COMMANDS, Activity

SPANS = "spans"

_NS_PER_US = 1000
_DRIVE, _IOMMU, _PROGRAMS = 1, 2, 3
_ADDRESSES = ("address", "buffer")

Event = dict[str, Any]


def check(configs: Sequence[Config], out: object) -> None:
    if out is None:
        raise InputError("trace: needs `out`, a directory to write it in")
    for config in configs:
        counts = [(tenant.settled("workload.ios"), tenant) for tenant in config.tenants]
        ios = sum(n * tenant.number("workload.jobs") for n, tenant in counts if isinstance(n, int))
        if ios > MOST_COMMANDS:
            raise InputError(f"trace: is limited to {MOST_COMMANDS} requests, not {ios}")


def convert(
    spans: Path, sources: Sequence[trace_requests.Source], trace: Path, origin_ps: int
) -> bool:
    """Write the trace of the region that begins at `origin_ps`. Say whether it is whole."""
    with spans.open() as lines:
        activities = sorted(trace_spans.read(lines, origin_ps), key=lambda each: each.begin)
        whole = next(lines, None) is None
    commands = list(filter(Activity.is_command, activities))
    _adopt_translations(activities)
    requests = [r for each in sources for r in trace_requests.activities(each, commands, origin_ps)]
    requests.sort(key=lambda request: request.begin)
    for number, request in enumerate(requests):
        _identify(request, number)
    activities += requests
    events = [*_lay_out(activities), *_slices(activities), *_arrows(activities)]
    document = {"displayTimeUnit": "ns", "otherData": {"format": 1}, "traceEvents": events}
    write_text(trace, json.dumps(document, separators=(",", ":")))
    spans.unlink()
    return whole


def _adopt_translations(activities: Sequence[Activity]) -> None:
    """Give a command the walks for its VBA and for the start of its buffer."""
    latest: dict[tuple[int, int], Activity] = {}
    for each in (activity for activity in activities if "pasid" in activity.details):
        pasid = each.details["pasid"]
        if each.is_command():
            latest |= {(pasid, each.details[key]): each for key in _ADDRESSES}
        elif (command := latest.get((pasid, each.details["address"]))) and command.end >= each.end:
            command.children = [*command.children, each]


def _identify(activity: Activity, request: int) -> None:
    activity.details["request"] = request
    for child in activity.children:
        _identify(child, request)


def _process(activity: Activity) -> int:
    return _DRIVE if activity.is_command() else _PROGRAMS if "job" in activity.details else _IOMMU


def _lay_out(activities: Sequence[Activity]) -> Iterator[Event]:
    """Give each activity a track on which it overlaps no other, and name the tracks."""
    for process, name in ((_DRIVE, "Drive"), (_IOMMU, "IOMMU"), (_PROGRAMS, "Requests")):
        yield {"ph": "M", "name": "process_name", "pid": process, "args": {"name": name}}
    lanes: dict[str, list[Activity]] = {}
    tracks = _PROGRAMS
    for activity in activities:
        latest = lanes.setdefault(activity.place, [])
        lane = next((n for n, last in enumerate(latest) if last.end <= activity.begin), len(latest))
        if lane == len(latest):
            latest.append(activity)
            activity.track = tracks = tracks + 1
            name = f"{activity.place}, lane {lane}"
            yield {"ph": "M", "name": "thread_name", **_on_track(activity), "args": {"name": name}}
        activity.track, latest[lane] = latest[lane].track, activity


def _on_track(activity: Activity) -> Event:
    return {"pid": _process(activity), "tid": activity.track}


def _ns(ps: int) -> int:
    """Perfetto keeps whole nanoseconds. Rounding each end the same way keeps slices nested."""
    return (ps + PS_PER_NS // 2) // PS_PER_NS


def _slices(activities: Sequence[Activity]) -> Iterator[Event]:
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


def _arrows(activities: Sequence[Activity]) -> Iterator[Event]:
    """Join a request to its commands, and a command to its walks."""
    pairs = ((parent, child) for parent in activities for child in parent.children)
    for number, (parent, child) in enumerate(pairs):
        name, category = ("command", "io") if child.is_command() else ("translation", "ats")
        arrow = {"name": name, "cat": category, "id": number, "ts": _ns(child.begin) / _NS_PER_US}
        yield {"ph": "s", **arrow, **_on_track(parent)}
        yield {"ph": "f", "bp": "e", **arrow, **_on_track(child)}
