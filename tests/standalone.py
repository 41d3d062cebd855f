# SPDX-License-Identifier: BSD-3-Clause
"""Gives the load generator's requests to the user's SimpleSSD-Standalone, at its interface 0."""

import os
import subprocess
from pathlib import Path

import pytest

_REPLAY = r"""
[global]
Mode = 1
Interface = 0
LatencyLogFile = latencies
SubmissionLatency = {pause_ps}
CompletionLatency = 0
[trace]
File = trace
TimingMode = 0
Regex = "(\w) (\d+) (\d+)"
Operation = 1
ByteOffset = 2
ByteLength = 3
"""


def random_slots(seed, slots):
    """The draws of guest/abi/pattern.h, for the first job."""

    def step(state):
        z = state = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return state, z ^ z >> 31

    _, state = step(seed << 16)
    while True:
        state, draw = step(state)
        yield (draw >> 1) % slots


def media_ns(result, cfg, folder):
    """The mean time of a bench result's requests, with the same pause between them."""
    binary = next(Path(os.environ["VBASIM_SIMPLESSD"]).rglob("simplessd-standalone"), None)
    if binary is None:
        pytest.skip("VBASIM_SIMPLESSD has no simplessd-standalone")
    config = result.config
    size, letter = config["workload.bs"], config["workload.rw"].removeprefix("rand")[0]
    slots = random_slots(config["seed"], config["workload.file_size"] // size)
    total = config["workload.warmup_ios"] + result.ios
    (folder / "trace").write_text(
        "".join(f"{letter} {next(slots) * size} {size}\n" for _ in range(total))
    )
    pause_ns = result.latency_ns["mean"] - result.breakdown_ns["media"]
    (folder / "replay.cfg").write_text(_REPLAY.format(pause_ps=round(pause_ns * 1000)))
    subprocess.run([binary, "replay.cfg", cfg, "."], cwd=folder, capture_output=True, check=True)
    times = [int(line.split(",")[-1]) for line in (folder / "latencies").read_text().splitlines()]
    assert len(times) == total
    return sum(times[-result.ios :]) / result.ios / 1000
