# SPDX-License-Identifier: BSD-3-Clause
"""A user's fio job file: its jobs, and the text that the guest runs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from vbasim._base.errors import InputError
from vbasim._base.files import read_text

_LARGEST_FILE = 2**20
# Whole latencies go into the histogram, and files that fio makes get written extents.
_PREAMBLE = "[global]\nlat_percentiles=1\noverwrite=1\n"
# These choose only what fio records and how it reports that, so they are left out.
_REPORTING = {
    *("disable_lat", "disable_clat", "disable_slat", "disable_bw", "disable_bw_measurement"),
    *("gtod_reduce", "gtod_cpu", "clocksource", "unified_rw_reporting"),
    *("lat_percentiles", "clat_percentiles", "slat_percentiles"),
}
# These end a job.
_LIMITS = {"runtime", "timeout", "time_based", "number_ios", "io_size", "io_limit", "loops"}
_ENDLESS = "time_based=1\nruntime=1000h\n"
# Each pair sets one thing.
_SAME = {"buffered": "direct", "wait_for_previous": "stonewall", "readwrite": "rw"}
_SIZE_OPTION = re.compile(
    r"^(bs|ba|block(size|align)|(file|io_?)?size|io_limit|offset|rate|zone)\w*\s*=.*", re.MULTILINE
)
_BINARY_UNIT = re.compile(r"(\d) ?([KMGT])iB", re.IGNORECASE)


def _lines(file: Path) -> list[str]:
    saved = read_text(file, _LARGEST_FILE)
    return [line.strip() for line in saved.splitlines()]


def _option(line: str) -> tuple[str, str]:
    """Return a line's name and value, without its comment."""
    name, _, value = re.split("[;#]", line, maxsplit=1)[0].partition("=")
    return name.strip(), value.strip()


def _with_binary_units(saved: str) -> str:
    """Write 4KiB as 4k. Unless told otherwise, fio takes it for 4,000 bytes."""
    if re.search(r"^kb_base", saved, re.MULTILINE):
        return saved
    return _SIZE_OPTION.sub(lambda line: _BINARY_UNIT.sub(r"\1\2", line[0]), saved)


def has_binary_units(file: Path) -> bool:
    saved = "\n".join(_lines(file))
    return _with_binary_units(saved) != saved


def text(file: Path, *, is_endless: bool = False) -> str:
    """Return the job file that the guest runs. An endless one runs until it is stopped."""
    dropped = _REPORTING | _LIMITS if is_endless else _REPORTING
    kept = (line for line in _lines(file) if _option(line)[0] not in dropped)
    return (
        _PREAMBLE
        + _ENDLESS * is_endless
        + _with_binary_units("".join(f"{line}\n" for line in kept))
    )


class Job:
    """A section's options, over those of the [global] sections above it. The last one wins."""

    def __init__(self, name: str, inherited: Job | None = None) -> None:
        self._given: dict[str, tuple[str, str]] = dict(inherited._given) if inherited else {}
        self.set("name", name)

    def set(self, name: str, value: str) -> None:
        self._given[_SAME.get(name, name)] = name, value

    def value(self, name: str, default: str = "") -> str:
        return self._given.get(name, (name, default))[1]

    def written(self, name: str) -> str | None:
        """Return the line that decided an option, which may be of its other name."""
        return "=".join(self._given[name]) if name in self._given else None

    def number(self, name: str, default: int) -> int:
        """An option that is given with no value is on."""
        value = self.value(name, str(default)) or "1"
        if not (value.isascii() and value.isdecimal() and len(value) < 10):
            raise InputError(f"{self.written(name)} must be a plain number")
        return int(value)

    def is_direct(self) -> bool:
        return bool(self.number("direct", 0)) != str(self.written("direct")).startswith("buffered")


def jobs(file: Path) -> Iterator[Job]:
    shared, section = Job("global"), None
    for number, line in enumerate(_lines(file), 1):
        name, value = _option(line)
        if name.startswith("["):
            if section and section is not shared:
                yield section
            title = name[1:].removesuffix("]")
            section = shared if title == "global" else Job(title, shared)
        elif name and not section:
            raise InputError(f"line {number} comes before any [section]: {line[:80]!r}")
        elif name and section:
            section.set(name, value)
    if section and section is not shared:
        yield section


def most_at_once(file: Path) -> int:
    """Return the most jobs that can be at work at the same time."""
    most = 0
    # The jobs that none has yet waited for.
    running: dict[str, int] = {}
    for job in jobs(file):
        if job.number("stonewall", 0):
            running.clear()
        running.pop(job.value("wait_for"), None)
        name = job.value("name")
        running[name] = running.get(name, 0) + job.number("numjobs", 1)
        most = max(most, sum(running.values()))
    return most
