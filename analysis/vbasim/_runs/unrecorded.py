# SPDX-License-Identifier: BSD-3-Clause
"""Finds vbasim's files in an output directory that has no record of them.

The first release kept none, and a copy of a directory may lack it. A file counts only by its
exact name, and only beside the file that shows which command wrote there.
"""

import json
from pathlib import Path

from vbasim._config.keys import PARAMETERS
from vbasim._results import crossovers, layout, sensitivity_file
from vbasim._results.score import FILES as _VALIDATION

# The first release left this in every output directory, even after a failure.
_MARKER = ".identity"
_LARGE_PLOTS = ("latency", "parts", "timeline", "break-even")
_PLOTS = [f"{plot}.{kind}" for plot in _LARGE_PLOTS for kind in ("png", "pdf")]
_SMALL_PLOTS = [
    *(f"{figure}-{key}" for figure in ("latency", "p99") for key in PARAMETERS),
    *("stages", "software", "tails", "hit-rates", "load", "shares", "part-[0-9]*-[0-9]*"),
]
_POINTS = f"{layout.POINTS}/{'[0-9a-f]' * 12}"
_BESIDE = {
    layout.RESULT: [layout.TRACE, *layout.raw_files()],
    layout.SWEEP[0]: [
        *(*layout.SWEEP, *_PLOTS, "timeline.csv", "seeds.csv", crossovers.FILE, _POINTS),
        *(f"report-plots/{plot}.{kind}" for plot in _SMALL_PLOTS for kind in ("png", "pdf")),
    ],
    _VALIDATION[0]: [*_VALIDATION, _POINTS],
    sensitivity_file.FILES[0]: [*sensitivity_file.FILES, _POINTS],
    layout.MACHINE[0]: [*layout.MACHINE],
}


def _is_ours(file: Path) -> bool:
    try:
        data = json.loads(file.read_bytes()) if file.is_file() else {}
        return data["format"] == 1 and any(k in data for k in ("versions", "points", "kernel"))
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False


def entries(directory: Path) -> set[str]:
    """Return the entries that the directory's record would have."""
    patterns = [_POINTS]
    if (directory / _MARKER).is_file():
        patterns += layout.raw_files()
    for name, others in _BESIDE.items():
        if _is_ours(directory / name):
            patterns += [name, *others]
    return {str(f.relative_to(directory)) for pattern in patterns for f in directory.glob(pattern)}
