# SPDX-License-Identifier: BSD-3-Clause
"""Reads fio's iologs, versions 2 and 3, and blkparse's default output."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from vbasim._base.errors import InputError
from vbasim._base.files import read_text
from vbasim_parameters.kinds import SIZE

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
_LINE = re.compile(r"(.*)\n?")
# These find requests at once, so that too many are refused before any is read. Each begins with
# plain letters, which is what makes a search quick.
_COMMENT_LINE = re.compile(r"\n[ \t]*[#;].*")
_IOLOG_REQUEST = {
    action: re.compile(rf"{action}(?<=[\sa]{action})[ \t]+\d\S*[ \t]+\d")
    for action in ("read", "write", "sync", "trim")
}
_BLKPARSE_REQUEST = {event: re.compile(rf"{event}(?<=\s.)\s+[FRWD]") for event in "QD"}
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
    text = read_text(path, _LARGEST_FILE)
    lines = _lines(text)
    first = next(lines, _Line(0, ""))
    heading = _IOLOG_HEADING.fullmatch(first.text)
    try:
        if heading and heading[1] not in ("2", "3"):
            raise first.refusal("names a version other than 2 or 3")
        if heading:
            _refuse_too_many(_iolog_requests(text))
            requests = list(_iolog(lines, heading[1] == "3"))
        else:
            # Requests as they were queued or, in a trace without those, as they were issued.
            event = "Q" if _BLKPARSE_REQUEST["Q"].search(text) else "D"
            _refuse_too_many(_BLKPARSE_REQUEST[event].finditer(text))
            requests = list(_blkparse(chain([first], lines), event))
        _refuse_too_many(iter(requests))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not any(request.action in ("read", "write") for request in requests):
        raise InputError(
            f"{path}: has no reads or writes; it must be a fio iolog, which begins "
            "'fio version 2 iolog' or with version 3, or the text that blkparse prints"
        )
    return requests


def _lines(text: str) -> Iterator[_Line]:
    for number, found in enumerate(_LINE.finditer(text), 1):
        if (line := found[1].strip()) and line[0] not in "#;":
            yield _Line(number, line)


def _iolog_requests(text: str) -> Iterator[object]:
    bare = _COMMENT_LINE.sub("", text) if "#" in text or ";" in text else text
    found = (pattern.finditer(bare) for action, pattern in _IOLOG_REQUEST.items() if action in bare)
    return chain.from_iterable(found)


def _refuse_too_many(requests: Iterator[object]) -> None:
    if next(islice(requests, _MOST_REQUESTS, None), None):
        raise InputError(f"has more than the limit of {_MOST_REQUESTS} requests")


def _iolog(lines: Iterable[_Line], stamped: bool) -> Iterator[Request]:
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


def _blkparse(lines: Iterable[_Line], wanted: str) -> Iterator[Request]:
    # Lines that begin otherwise are blkparse's summary.
    for line in (line for line in lines if _EVENT_START.match(line.text)):
        if not (found := _EVENT.fullmatch(line.text)):
            raise line.refusal("is not an event in blkparse's default format")
        device, seconds, event, kind, rest = found.groups()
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
