# SPDX-License-Identifier: BSD-3-Clause
"""Reads the spans that the models write for a trace (src/model/spans.hh)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

MOST_COMMANDS = 100_000

Step = tuple[str, int, int]


@dataclass
class Activity:
    """A request, a command or a translation, with times in picoseconds."""

    name: str
    begin: int
    end: int
    details: dict[str, int]
    steps: list[Step]
    place: str  # its job, queue, channel or PASID
    children: Sequence[Activity] = ()
    track: int = 0

    def is_command(self) -> bool:
        return "queue" in self.details or "channel" in self.details


def read(lines: Iterable[str], origin: int) -> Iterator[Activity]:
    """Yield what began after `origin`, up to MOST_COMMANDS commands."""
    steps: dict[str, list[Step]] = {}
    commands = 0
    for line in lines:
        number, begin, end, name, *pairs = line.rstrip("\n").split("\t")
        times = int(begin) - origin, int(end) - origin
        if not pairs:
            steps.setdefault(number, []).append((name, *times))
            continue
        details = dict(zip(pairs[::2], map(int, pairs[1::2]), strict=True))
        owner = next(key for key in ("queue", "channel", "pasid") if key in details)
        place = f"{owner.upper() if owner == 'pasid' else owner} {details[owner]}"
        activity = Activity(name, *times, details, steps.pop(number, []), place)
        if activity.begin >= 0:
            yield activity
            commands += activity.is_command()
        if commands == MOST_COMMANDS:
            return
