# SPDX-License-Identifier: BSD-3-Clause
"""Runs a simulator, and ends it promptly if its guest panics or hangs."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from vbasim._base.errors import RunError, RunTimeoutError
from vbasim._base.packages import find_tool
from vbasim._base.writing import require_room, writing
from vbasim._results import layout

LOG = "host.log"

_POLL_SECONDS = 0.05
_TAIL_LINES = 30
_PANIC = b"Kernel panic - not syncing"
# gem5's own backtrace would push its message out of sight.
_BACKTRACE = b"--- BEGIN LIBC BACKTRACE"
# A panic's trace follows its first line.
_PANIC_GRACE_SECONDS = 2


@dataclass(frozen=True)
class Supervisor:
    """Watches one process through the files that it writes."""

    directory: Path
    console: str | None  # the name of the file, if there is a guest
    stall_seconds: float | None
    cancelled: Event

    def run(self, command: Sequence[str | Path], *, until: str | None = "exit") -> None:
        """Run a simulator in the directory, and check that its guest reached a mark, if any."""
        # If we are killed outright, so is the simulator.
        tether = [setpriv, "--pdeathsig=KILL"] if (setpriv := find_tool("setpriv")) else []
        with writing(self.directory / LOG):
            log = (self.directory / LOG).open("wb")
        with log:
            process = subprocess.Popen(
                [*tether, *command],
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        try:
            self._watch(process)
        finally:
            process.kill()
            process.wait()
        if _PANIC in self._read(self.console):
            raise RunError(self._explain("the guest's kernel panicked"))
        if process.returncode:
            self._require_room()
            summary = f"the simulator ended with status {process.returncode}"
            raise RunError(self._explain(summary, LOG))
        if until and f'"mark": "{until}"'.encode() not in self._read("marks.jsonl"):
            raise RunError(self._explain("the guest stopped before it had finished", LOG))

    def _require_room(self) -> None:
        """Raise WriteError if the disk is full, for the simulator's log then cannot say so."""
        ours = (self.directory / Path(name).name for name in layout.raw_files())
        sizes = {file: self._size(file.name) for file in ours if file.name != "job"}
        require_room(max(sizes, key=sizes.__getitem__))

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        progress, quiet, panicked = None, 0.0, False
        while process.poll() is None:
            if self.cancelled.is_set():
                raise CancelledError
            # Counting the waits, not the clock, keeps a suspended process from timing out.
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
                return
            quiet += _POLL_SECONDS
            sizes = (self._size("heartbeat"), self._size(self.console))
            if sizes != progress and not panicked:
                grew = progress is None or sizes[1] != progress[1]
                panicked = grew and _PANIC in self._read(self.console)
                progress, quiet = sizes, 0.0
            if panicked and quiet > _PANIC_GRACE_SECONDS:
                return
            if not panicked and self.stall_seconds and quiet > self.stall_seconds:
                summary = (
                    f"the guest hung: it did no I/O and printed nothing for "
                    f"{self.stall_seconds:g} s (guest.stall_timeout)"
                )
                raise RunTimeoutError(self._explain(summary))

    def _size(self, name: str | None) -> int:
        path = self.directory / (name or "")
        return path.stat().st_size if path.is_file() else 0

    def _read(self, name: str | None) -> bytes:
        return (self.directory / name).read_bytes() if name and self._size(name) else b""

    def _explain(self, summary: str, *others: str) -> str:
        parts = [summary]
        for name in (*others, "stdout", "stderr", self.console):
            text = self._read(name).partition(_BACKTRACE)[0]
            if lines := text.decode(errors="replace").splitlines():
                title = "the guest's console" if name == self.console else name
                parts += [f"--- end of {title} ---", *filter(None, _tail(lines))]
        return "\n".join(parts)


def _tail(lines: Sequence[str]) -> Sequence[str]:
    """A panic's cause comes before its trace, which must not push it out of sight."""
    panics = (number for number, line in enumerate(lines) if _PANIC.decode() in line)
    end = next(panics, len(lines))
    return lines[max(0, end - _TAIL_LINES) : end + _TAIL_LINES]
