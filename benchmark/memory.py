# SPDX-License-Identifier: BSD-3-Clause
"""The peak memory of a run: Python and the simulator together, less the guest's RAM."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from .rig import Command, Figure, Rig, Settings

GUEST_RAM = 640 * 2**20
_LARGE = {"workload.file_size": "16GiB"}
_FLAT = 1.05


def _resident(process: psutil.Process) -> int:
    """The guest's RAM is the one mapping of its size."""
    return sum(m.rss for m in process.memory_maps(grouped=False) if m.size != GUEST_RAM)


def _peak_mb(rig: Rig, settings: Settings, requests: int) -> float:
    return peak_mb(rig.requests(_LARGE | dict(settings))(requests))


def peak_mb(command: Command) -> float:
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
        python = psutil.Process(run.pid)
        while run.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(map(_resident, [python, *python.children()])))
            time.sleep(0.05)
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, command, *run.communicate())
    return peak / 10**6


def memory(rig: Rig) -> Iterator[Figure]:
    peak = _peak_mb(rig, {"host": "qemu", "guest.memory": GUEST_RAM}, 100_000)
    yield Figure("Memory on `qemu`", peak, "MB", most=200)
    peak = _peak_mb(rig, {"host": "bench", "workload.rw": "randwrite"}, 10**7)
    yield Figure("Memory on `bench`, 10⁷ writes", peak, "MB", most=200)
    few, many = (_peak_mb(rig, {"host": "bench"}, count) for count in (10**7, 10**8))
    yield Figure("Memory on `bench`, 10⁸ reads", many, "MB", most=200)
    yield Figure("The same, over that of 10⁷", many / few, "times", most=_FLAT)
