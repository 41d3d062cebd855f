# SPDX-License-Identifier: BSD-3-Clause
"""An example: a board of your own, with two drives behind one IOMMU. The second is slower.

The guest mounts the first drive. The job finds the second as /dev/nvme1n1.
"""

import argparse
import sys
from pathlib import Path

import devices

# isort: split
import m5
from gem5.components.boards.x86_board import X86Board
from gem5.components.cachehierarchies.classic.private_l1_cache_hierarchy import (
    PrivateL1CacheHierarchy,
)
from gem5.components.memory.single_channel import SingleChannelDDR3_1600
from gem5.components.processors.cpu_types import CPUTypes
from gem5.components.processors.simple_switchable_processor import SimpleSwitchableProcessor
from gem5.isas import ISA
from gem5.simulate.simulator import Simulator

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("machine", type=Path, help="a directory from `vbasim prepare`")
machine = devices.read_machine(parser.parse_args().machine)

board = X86Board(
    clk_freq="2GHz",
    processor=SimpleSwitchableProcessor(CPUTypes.ATOMIC, CPUTypes.TIMING, num_cores=1, isa=ISA.X86),
    memory=SingleChannelDDR3_1600("512MiB"),
    cache_hierarchy=PrivateL1CacheHierarchy(l1d_size="64KiB", l1i_size="64KiB"),
)
devices.attach(board, drives=2)
devices.load(board, machine)
board.ssd1.pcie_round_trip = "2us"

simulator = Simulator(board=board, on_exit_event=devices.handlers(board))
simulator.run()
if simulator.get_last_exit_event_cause() != "m5_exit instruction encountered":
    devices.fail(f"the guest did not finish its job: {simulator.get_last_exit_event_cause()}")
sys.stdout.write(Path(m5.options.outdir, "stdout").read_text(errors="replace"))
sys.stderr.write(Path(m5.options.outdir, "stderr").read_text(errors="replace"))
