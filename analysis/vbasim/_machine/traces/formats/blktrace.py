# SPDX-License-Identifier: BSD-3-Clause
"""blktrace's binary files, and those of blkparse -d (struct blk_io_trace, linux/blktrace_api.h)."""

import glob
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path

from vbasim._base.errors import InputError
from vbasim._machine.traces.formats.base import BlockEvents, block_action
from vbasim._machine.traces.request import SECTOR, Action, Request

_MAGIC = 0x656174
# Magic, time, sector, bytes, action, device, and the length of what follows.
_RECORDS = [struct.Struct(f"{order}I4xQQII4xI6xH") for order in "<>"]
_WRITE, _FLUSH, _PASSTHROUGH, _NOTIFY, _DISCARD, _FUA = (
    1 << 16 + bit for bit in (1, 2, 9, 10, 13, 15)
)
_EVENTS = {"Q": 1, "D": 7}
_EVENT_BITS = 0xFF
_MINOR_BITS = 20
_OF_A_CORE = re.compile(r"(.*\.blktrace\.)\d+")


class Blktrace(BlockEvents):
    name = "blktrace"
    is_text = False

    def files(self) -> list[Path]:
        """blktrace writes a file for each core, and the name of any stands for them all."""
        if not (found := _OF_A_CORE.fullmatch(self.path.name)):
            return [self.path]
        near = self.path.parent.glob(f"{glob.escape(found[1])}*")
        return sorted(file for file in near if _OF_A_CORE.fullmatch(file.name))

    def _record(self) -> struct.Struct | None:
        """Return the layout in the byte order of the machine that was traced."""
        for path in self.files():
            with path.open("rb") as file:
                start = file.read(_RECORDS[0].size).ljust(_RECORDS[0].size)
            for record in _RECORDS:
                if record.unpack(start)[0] >> 8 == _MAGIC:
                    return record
        return None

    def recognises(self) -> bool:
        return self._record() is not None

    def _records(self) -> Iterator[list[int]]:
        record = self._record()
        assert record
        for path in self.files():
            with path.open("rb") as file:
                while data := file.read(record.size):
                    magic, *fields, further = record.unpack(data.ljust(record.size))
                    if magic >> 8 != _MAGIC or len(data) < record.size:
                        place = file.tell() - len(data)
                        raise InputError(f"{path.name} is damaged or cut short at byte {place}")
                    file.seek(further, os.SEEK_CUR)
                    yield fields

    def events(self, wanted: str) -> Iterator[Request]:
        for number, (ns, sector, length, flags, device) in enumerate(self._records(), 1):
            if flags & _EVENT_BITS != _EVENTS[wanted] or flags & (_NOTIFY | _PASSTHROUGH):
                continue
            action = block_action(
                Action.TRIM
                if flags & _DISCARD
                else Action.WRITE
                if flags & _WRITE
                else Action.READ,
                length,
                flushes=bool(flags & _FLUSH),
                has_fua=bool(flags & _FUA),
            )
            if action is not None:
                target = f"{device >> _MINOR_BITS},{device % 2**_MINOR_BITS}"
                yield number, ns, target, action, sector * SECTOR * bool(length), length
