# SPDX-License-Identifier: BSD-3-Clause
"""The text that blkparse prints by default (its manual, "DEFAULT OUTPUT")."""

import re
from collections.abc import Iterator
from itertools import islice

from vbasim._config.units import NS_PER_SECOND
from vbasim._machine.traces.formats.base import BlockEvents, block_action, refusal
from vbasim._machine.traces.request import SECTOR, Action, Request

# Device, core, sequence number, seconds, process, event, kind of request, and the rest.
_EVENT = re.compile(
    r"(\d+,\d+)\s+\d+\s+\d+\s+(\d{1,12}\.\d+)\s+\d+\s+([A-Za-z]+)\s+([A-Z]+)\s*(.*)"
)
# Lines that begin otherwise name its input files, or are its summary.
_EVENT_START = re.compile(r"\d+,\d+\s+[^\s,;]+\s")
_MOST_LINES_BEFORE = 5000
_SECTORS = re.compile(r"(\d{1,20}) \+ (\d{1,20})(?:\s|$)")
# An F before the direction is a flush, and one after it is Force Unit Access.
_KIND = re.compile(r"(F?)([RWD]?)E?(F?)")
_ACTIONS = {"R": Action.READ, "W": Action.WRITE, "D": Action.TRIM}


class Blkparse(BlockEvents):
    name = "blkparse"

    def recognises(self) -> bool:
        return any(_EVENT_START.match(line) for _, line in islice(self.lines(), _MOST_LINES_BEFORE))

    def events(self, wanted: str) -> Iterator[Request]:
        for number, line in self.lines():
            found = _EVENT.fullmatch(line)
            if not found and _EVENT_START.match(line):
                raise refusal(number, line, "is not an event in blkparse's default format")
            if not found or found[3] != wanted or not (kind := _KIND.match(found[4])):
                continue
            device, seconds, _, _, rest = found.groups()
            flush, direction, fua = kind.groups()
            sectors = _SECTORS.match(rest) if direction else None
            if direction and not (sectors or flush or re.match(r"(\d+ )?[\[(]", rest)):
                raise refusal(number, line, "has no SECTOR + COUNT")
            offset, length = (int(n) * SECTOR for n in (sectors.groups() if sectors else (0, 0)))
            action = block_action(
                _ACTIONS.get(direction, Action.FLUSH),
                length,
                flushes=bool(flush),
                has_fua=bool(fua),
            )
            if action is not None:
                yield number, round(float(seconds) * NS_PER_SECOND), device, action, offset, length
