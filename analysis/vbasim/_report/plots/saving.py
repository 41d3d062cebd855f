# SPDX-License-Identifier: BSD-3-Clause
"""Saves a report's plots on all cores."""

import importlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from vbasim._report.plots.canvas import Plot

_Share = Sequence[tuple[Path, Plot]]


def _save(share: _Share) -> None:
    for path, plot in share:
        plot.save(path)


def _start(share: _Share) -> int:
    """Return the process that saves them. No pool would do, since a plot cannot be pickled."""
    if child := os.fork():
        return child
    try:
        _save(share)
        os._exit(0)
    finally:
        os._exit(1)


def side_by_side(plots: Mapping[Path, Plot], workers: int | None) -> None:
    """What another process fails to save is tried again here, where its error can be raised."""
    importlib.import_module("vbasim._report.plots.sheet")  # once, and not in each process
    cores = len(os.sched_getaffinity(0))
    count = max(1, min(len(plots), cores, workers or cores))
    own, *others = (list(plots.items())[first::count] for first in range(count))
    children = {_start(share): share for share in others}
    try:
        _save(own)
    finally:
        failed = [share for child, share in children.items() if os.waitpid(child, 0)[1]]
    for share in failed:
        _save(share)
