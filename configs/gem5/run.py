# SPDX-License-Identifier: BSD-3-Clause
"""Run a job. stats.txt begins with the statistics of the measured region."""

import argparse
import sys
from pathlib import Path

from board import make_board, read_machine

# isort: split
import m5
from gem5.simulate.exit_event import ExitEvent
from gem5.simulate.simulator import Simulator

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("machine", type=Path, help="a directory from `vbasim prepare`")
parser.add_argument("--restore", type=Path, help="a checkpoint from boot.py; default: boot")
parser.add_argument(
    "--set", action="append", default=[], metavar="KEY=VALUE", help="a parameter of the models"
)
parser.add_argument("--save-image", metavar="FILE", help="write the drive's final contents")
options = parser.parse_args()

board = make_board(read_machine(options.machine), options.restore)
for setting in options.set:
    key, _, value = setting.partition("=")
    try:
        board.set_parameter(key, value)
    except ValueError as error:
        parser.error(str(error))


def start_timing() -> bool:
    board.get_processor().switch()
    return False


def begin() -> bool:
    m5.stats.reset()
    return False


def end() -> bool:
    m5.stats.dump()
    board.get_processor().switch()
    return False


simulator = Simulator(
    board=board,
    on_exit_event={
        ExitEvent.CHECKPOINT: lambda: False,
        ExitEvent.SWITCHCPU: start_timing,
        ExitEvent.WORKBEGIN: begin,
        ExitEvent.WORKEND: end,
    },
)
simulator.run()
if simulator.get_last_exit_event_cause() != "m5_exit instruction encountered":
    sys.exit(f"the guest did not finish its job: {simulator.get_last_exit_event_cause()}")
if options.save_image:
    board.ssd.saveImage(options.save_image)

out = Path(m5.options.outdir)
sys.stdout.write((out / "stdout").read_text(errors="replace"))
sys.stderr.write((out / "stderr").read_text(errors="replace"))
