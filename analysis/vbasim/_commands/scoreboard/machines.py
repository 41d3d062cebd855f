# SPDX-License-Identifier: BSD-3-Clause
"""The settings that several claims' gem5 points share."""

from vbasim._commands.scoreboard.claim import Point

# An out-of-order core takes minutes for each simulated millisecond.
FEW: Point = {"workload.ios": 200, "workload.warmup_ios": 100}
GEM5: Point = {"host": "gem5", **FEW}

# Four cores, and a drive with 0.28 of the P5800X's peak rate but the same latency when idle:
# one unit, whose time stands for that of a unit and the bus. A job stands for 3.6 threads.
SCALED: Point = {
    "host": "gem5",
    "cpu.cores": 4,
    "media.units": 1,
    "media.read_latency": "2265ns",
    "media.write_latency": "2265ns",
    "media.bandwidth": "1000GB/s",
    "workload.file_size": "128MiB",
    "workload.ios": 80,
    "workload.warmup_ios": 20,
}
