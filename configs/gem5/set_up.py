# SPDX-License-Identifier: BSD-3-Clause
"""Run a job until its timed part, and save a checkpoint that run.py can restore with any timings.

A job that ends before then leaves no checkpoint.
"""

import argparse
from pathlib import Path

import saved
from board import make_simplest_board, read_machine
from regions import Regions

# isort: split
from gem5.simulate.exit_event import ExitEvent
from gem5.simulate.simulator import Simulator
from m5.objects import VbaFootprint, VbaFootprintTap

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("machine", type=Path, help="a directory from `vbasim prepare`")
parser.add_argument("checkpoint", type=Path, help="the directory to save into")
parser.add_argument("--restore", type=Path, help="the checkpoint of a boot; default: boot")
options = parser.parse_args()

machine = read_machine(options.machine)
board = make_simplest_board(machine, options.restore)
board.footprint = VbaFootprint()
connect_things = board._connect_things


def connect_through_taps() -> None:
    connect_things()
    cpus = [core.get_simobject() for core in board.get_processor().get_cores()]
    ports = [port for cpu in cpus for port in (cpu.icache_port, cpu.dcache_port)]
    board.taps = [VbaFootprintTap(footprint=board.footprint) for _ in ports]
    for port, tap in zip(ports, board.taps):
        port.splice(tap.cpu_side_port, tap.mem_side_port)


board._connect_things = connect_through_taps
simulator = Simulator(
    board=board,
    on_exit_event={ExitEvent.CHECKPOINT: lambda: False, ExitEvent.SWITCHCPU: lambda: True},
)
simulator.run()
if simulator.get_last_exit_event_cause() == "switchcpu":
    saved.write(simulator, options.checkpoint, Regions.of_job(Path(machine["job"])), timed=True)
    board.footprint.save(str(options.checkpoint / saved.FOOTPRINT))
