# SPDX-License-Identifier: BSD-3-Clause
"""Time and memory when a user's trace, or their database, is ten times as large."""

import time
from collections.abc import Iterator
from pathlib import Path

from .memory import GUEST_RAM, peak_mb
from .rig import Command, Figure, Rig

_TRACE = 2 * 10**6
_ROWS = 200_000
# A prime, whose multiples visit the blocks of a volume of 256 GiB in no order.
_STRIDE, _BLOCKS = 15_485_863, 2**26


def _write_trace(path: Path, count: int) -> None:
    """Alibaba's format. The last line is the earliest, so all of it must be sorted."""
    with path.open("w") as file:
        for index in range(count):
            file.write(f"0,R,{index * _STRIDE % _BLOCKS * 4096},4096,{index * 10 + 7}\n")
        file.write("0,R,0,4096,0\n")


def _compared(name: str, commands: Iterator[Command], most_memory: float) -> Iterator[Figure]:
    """Each command runs once, with nothing of its input in the cache."""
    seconds, peaks = [], []
    for command in commands:
        started = time.perf_counter()
        peaks.append(peak_mb(command))
        seconds.append(time.perf_counter() - started)
    rows = ("Time", seconds, "s", 12), ("Memory", peaks, "MB", most_memory)
    for title, (few, many), unit, most in rows:
        detail = f"{few:,.0f} and {many:,.0f} {unit}"
        yield Figure(f"{title} for ten times {name}", many / few, "times", most=most, detail=detail)


def trace(rig: Rig) -> Iterator[Figure]:
    def commands() -> Iterator[Command]:
        for count in (_TRACE, 10 * _TRACE):
            _write_trace(path := rig.scratch / "trace.csv", count)
            # The scratch directory's name makes it a trace that the cache has not seen.
            with path.open("a") as file:
                file.write(f"# {rig.scratch}\n")
            settings = {"workload.replay": path, "workload.wrap": True, "guest.memory": GUEST_RAM}
            yield rig.vbasim("run", settings)

    rig.warm({})
    yield from _compared(f"a trace of {_TRACE:,} requests", commands(), 1.1)


def database(rig: Rig) -> Iterator[Figure]:
    def command(rows: int) -> Command:
        fill = (
            "create table orders(id integer primary key, note); insert into orders "
            f"select value, zeroblob(230) from generate_series(1, {rows}) -- {rig.scratch}"
        )
        settings = {"workload.populate": f"sqlite3 shop.db '{fill}'", "guest.memory": GUEST_RAM}
        return rig.vbasim("run", settings, "sqlite")

    rig.seconds(rig.vbasim("run", {}, "sqlite"))
    yield from _compared(f"a database of {_ROWS:,} rows", map(command, (_ROWS, 10 * _ROWS)), 12)
