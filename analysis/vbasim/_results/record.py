# SPDX-License-Identifier: BSD-3-Clause
"""Reads the files that a host leaves (src/hosts/common/recorder.hh)."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from vbasim._base.errors import RunError

# The shim never sees these requests, so the driver counts them.
_RENAMED = {"driver.async_requests": "shim.fallback.asynchronous"}
# Each is the sum of the counters below its name.
_TOTALS = ("shim.direct", "shim.fallback")
_UNMOUNTED = "unmounted 0\n"


@dataclass(frozen=True)
class Record:
    """A run that reached its end."""

    directory: Path
    status: int
    # Of the measured region; empty and 0 if the guest never marked one.
    stats: dict[str, int]
    begin_ps: int
    elapsed_ps: int
    # The files' data that the drive moved from the start of the region until the unmount, which
    # writes back what the region left in the page cache.
    direct_bytes: int = 0
    kernel_file_bytes: int = 0

    @classmethod
    def read(cls, directory: Path) -> Record:
        lines = (directory / "marks.jsonl").read_text().splitlines()
        marks = {mark["mark"]: mark for mark in map(json.loads, lines)}
        status, totals = marks["exit"]["argument"], marks["exit"]["stats"]
        if totals["ssd.commands"] != totals["ssd.completions"]:
            raise RunError(
                f"the drive fetched {totals['ssd.commands']} commands, "
                f"but completed {totals['ssd.completions']}"
            )
        if "begin" not in marks or "end" not in marks:
            return cls(directory, status, {}, 0, 0)
        begin, end = marks["begin"], marks["end"]
        stats = {name: value - begin["stats"][name] for name, value in end["stats"].items()}
        measured, _, unmounted = (directory / "counters").read_text().partition(_UNMOUNTED)
        stats |= _guest_counters(measured)
        direct, kernel = (
            totals[name] - begin["stats"][name] for name in ("ssd.user.bytes", "ssd.kernel.bytes")
        )
        metadata = _guest_counters(measured + unmounted).get("driver.metadata_bytes", 0)
        return cls(
            directory,
            status,
            dict(sorted(stats.items())),
            begin["time_ps"],
            end["time_ps"] - begin["time_ps"],
            direct,
            max(kernel - metadata, 0),
        )

    def stream(self, name: str) -> bytes:
        return (self.directory / name).read_bytes()

    def require_parameters(self, sent: Mapping[str, int | str]) -> None:
        """Raise RunError unless the devices were built with the values that the host was sent."""
        for line in os.fsdecode(self.stream("parameters")).splitlines():
            key, _, value = line.partition(" ")
            if value != str(sent[key]):
                raise RunError(f"{key}: the models were sent {sent[key]}, but have {value}")

    def require_success(self, program: str) -> None:
        if self.status:
            said = self.stream("stderr").decode(errors="replace").strip()
            raise RunError(f"{program} ended with status {self.status}\n{said}".strip())


def _guest_counters(text: str) -> dict[str, int]:
    readings: dict[str, list[int]] = {}
    for line in text.splitlines():
        name, value = line.split()
        readings.setdefault(_RENAMED.get(name, name), []).append(int(value))
    counters = {name: values[-1] - values[0] for name, values in readings.items()}
    for total in _TOTALS:
        if parts := [n for name, n in counters.items() if name.startswith(f"{total}.")]:
            counters[total] = sum(parts)
    return counters
