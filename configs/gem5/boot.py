# SPDX-License-Identifier: BSD-3-Clause
"""Boot the guest and save a checkpoint, which run.py can restore with any job and timings."""

import argparse
from pathlib import Path

from board import make_simplest_board, read_machine
from devices import ON_PANIC, fail

# isort: split
from gem5.simulate.exit_event import ExitEvent
from gem5.simulate.simulator import Simulator

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("machine", type=Path, help="a directory from `vbasim prepare`")
parser.add_argument("checkpoint", type=Path, help="the directory to save into")
options = parser.parse_args()

board = make_simplest_board(read_machine(options.machine))
simulator = Simulator(board=board, on_exit_event={ExitEvent.CHECKPOINT: [lambda: True], **ON_PANIC})
simulator.run()
if simulator.get_last_exit_event_cause() != "checkpoint":
    fail(f"the guest did not boot: {simulator.get_last_exit_event_cause()}")
simulator.save_checkpoint(options.checkpoint)
