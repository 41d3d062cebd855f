# SPDX-License-Identifier: BSD-3-Clause
"""Reads fio's iologs, versions 2 and 3, and blkparse's default output."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vbasim_parameters.kinds import SIZE

from .._errors import InputError
from .._files import read_text

_LARGEST_FILE = 2**28
_MOST_REQUESTS = 10**6
_SECTOR = 512
_US_PER_SECOND = 10**6
_IOLOG_HEADING = re.compile(r"fio version (\d+) iolog")
_IOLOG_LINE = re.compile(
    r"(?P<file>.+?)\s+(?:add|open|close|"
    r"(?P<action>read|write|sync|datasync|trim|wait)\s+(?P<offset>\S+)\s+(?P<length>\S+))"
)
# Device, core, sequence number, seconds, process, event, kind of request, and the rest.
_EVENT = re.compile(r"(\d+,\d+)\s+\d+\s+\d+\s+(\d+\.\d+)\s+\d+\s+([A-Za-z]+)\s+([A-Z]+)\s*(.*)")
_EVENT_START = re.compile(r"\d+,\d+\s")
_SECTORS = re.compile(r"(\d+) \+ (\d+)(?:\s|$)")


class Request(NamedTuple):
    """One line of a trace."""

    line: int
    microseconds: int
    target: str  # the file or the device
    action: str  # read, write, sync, datasync or trim
    offset: int
    length: int


@dataclass(frozen=True)
class _Line:
    number: int
    text: str

    def refusal(self, reason: str) -> InputError:
        return InputError(f"line {self.number} {reason}: {self.text[:80]!r}")

    def size(self, word: str) -> int:
        try:
            if (value := SIZE.parse(word)) >= 0:
                return value
        except ValueError:
            pass
        raise self.refusal(f"has {word[:30]!r} for a number of bytes")


def read(path: Path) -> list[Request]:
    """Return a trace's requests in order."""
    numbered = enumerate(map(str.strip, read_text(path, _LARGEST_FILE).splitlines()), 1)
    lines = [_Line(n, text) for n, text in numbered if text and text[0] not in "#;"]
    heading = _IOLOG_HEADING.fullmatch(lines[0].text) if lines else None
    try:
        if heading and heading[1] not in ("2", "3"):
            raise lines[0].refusal("names a version other than 2 or 3")
        requests = list(_iolog(lines[1:], heading[1] == "3") if heading else _blkparse(lines))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not any(request.action in ("read", "write") for request in requests):
        raise InputError(
            f"{path}: has no reads or writes; it must be a fio iolog, which begins "
            "'fio version 2 iolog' or with version 3, or the text that blkparse prints"
        )
    if len(requests) > _MOST_REQUESTS:
        raise InputError(f"{path}: has {len(requests)} requests; the limit is {_MOST_REQUESTS}")
    return requests


def _iolog(lines: list[_Line], stamped: bool) -> Iterator[Request]:
    time = 0
    for line in lines:
        text = line.text
        if stamped:
            stamp, *rest = text.split(maxsplit=1)
            if not (stamp.isascii() and stamp.isdecimal() and len(stamp) < 20):
                raise line.refusal("does not begin with a time")
            time, text = int(stamp), "".join(rest)
        found = _IOLOG_LINE.fullmatch(re.sub(r"\s+#.*", "", text))
        if not found:
            raise line.refusal("is not FILE ACTION, or FILE ACTION OFFSET LENGTH")
        if found["action"] == "wait":
            time += line.size(found["offset"])
        elif found["action"]:
            sizes = line.size(found["offset"]), line.size(found["length"])
            yield Request(line.number, time, found["file"], found["action"], *sizes)


def _blkparse(lines: list[_Line]) -> Iterator[Request]:
    """Take the requests as they were queued or, in a trace without those, as they were issued."""
    events = []
    # Lines that begin otherwise are blkparse's summary.
    for line in (line for line in lines if _EVENT_START.match(line.text)):
        if not (found := _EVENT.fullmatch(line.text)):
            raise line.refusal("is not an event in blkparse's default format")
        events.append((line, found))
    wanted = "Q" if any(match[3] == "Q" for _, match in events) else "D"
    for line, match in events:
        device, seconds, event, kind, rest = match.groups()
        if event != wanted:
            continue
        place = line.number, round(float(seconds) * _US_PER_SECOND), device
        if kind.startswith("F"):
            yield Request(*place, "datasync", 0, 0)
        action = {"R": "read", "W": "write", "D": "trim"}.get(kind.removeprefix("F")[:1])
        if action and (sectors := _SECTORS.match(rest)):
            if length := int(sectors[2]) * _SECTOR:
                yield Request(*place, action, int(sectors[1]) * _SECTOR, length)
        elif action and not (kind.startswith("F") or re.match(r"(\d+ )?[\[(]", rest)):
            raise line.refusal("has no SECTOR + COUNT")
