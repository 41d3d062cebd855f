# SPDX-License-Identifier: BSD-3-Clause
"""What a format of trace says of itself."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import ClassVar

from vbasim._base.errors import InputError
from vbasim._machine.parts import Part
from vbasim._machine.traces.request import AFTER_FLUSH, Action, Request

_LONGEST_LINE = 2**16
_SHOWN = 80


class Format(Part, ABC):
    """Reads one trace, a request at a time."""

    known: ClassVar[dict[str, type[Format]]] = {}
    is_text: ClassVar[bool] = True
    comment: ClassVar[re.Pattern[str]] = re.compile("[#;]")
    # What a reader of the figures must know of every trace in this format.
    caution: ClassVar[str] = ""

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def recognises(self) -> bool:
        """Say, from its start, whether the file is in this format."""

    @abstractmethod
    def requests(self) -> Iterator[Request]:
        """Yield them as the file has them, or raise InputError."""

    def files(self) -> list[Path]:
        """Return the files that hold the trace."""
        return [self.path]

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line with its number, unless it is blank or a comment."""
        try:
            with self.path.open(encoding="utf-8-sig") as file:
                for number, line in enumerate(iter(partial(file.readline, _LONGEST_LINE), ""), 1):
                    if len(line) == _LONGEST_LINE:
                        raise refusal(number, line, "is too long")
                    if (text := line.strip()) and not self.comment.match(text):
                        yield number, text
        except UnicodeDecodeError:
            raise InputError("must be saved as UTF-8 text, and not compressed") from None


def refusal(number: int, line: str, reason: str) -> InputError:
    return InputError(f"line {number} {reason}: {line[:_SHOWN]!r}")


def block_action(action: Action, length: int, *, flushes: bool, has_fua: bool) -> int | None:
    """Return what a request of Linux's block layer does, if anything."""
    if not length:
        return Action.FLUSH if flushes else None
    own = Action.FUA_WRITE if has_fua and action == Action.WRITE else action
    return own + AFTER_FLUSH * flushes


class BlockEvents(Format):
    """What blktrace recorded: the requests as they were queued, or else as they were dispatched."""

    @abstractmethod
    def events(self, wanted: str) -> Iterator[Request]:
        """Yield the requests of the events with one of blkparse's letters."""

    def requests(self) -> Iterator[Request]:
        for wanted in "QD":
            events = self.events(wanted)
            if first := next(events, None):
                yield first
                yield from events
                return
