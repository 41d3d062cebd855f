# SPDX-License-Identifier: BSD-3-Clause
"""Finished points that sweeps share, each under its key of identity.py."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from threading import Event

from vbasim._base.files import locked, make_whole
from vbasim._base.places import cache_directory
from vbasim._base.writing import copy
from vbasim._results import point_folder
from vbasim._results.result_file import Result

VARIABLE = "VBASIM_POINTS"


def place() -> Path:
    chosen = os.environ.get(VARIABLE)
    return Path(chosen).absolute() if chosen else cache_directory() / "points"


def _copy_files(source: Path, target: Path) -> None:
    for name in point_folder.files(source):
        copy(source / name, target / name)


def recall(entry: Path, directory: Path, measure: Callable[[], Result], cancelled: Event) -> Result:
    """Fill `directory` from the entry, or else by `measure`, and keep that as the entry.

    Of several sweeps that want one point, one measures it while the others wait.
    """

    def keep(partial: Path) -> None:
        _copy_files(directory, partial)
        point_folder.save(measured, partial, entry.name)

    with locked(entry.with_suffix(".lock"), cancelled=cancelled):
        if found := point_folder.sound_result(entry, entry.name, needs_raw=True):
            _copy_files(entry, directory)
            return found
        measured = measure()
        make_whole(entry, keep)
        return measured
