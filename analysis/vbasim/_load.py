# SPDX-License-Identifier: BSD-3-Clause
"""Opens saved results."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from . import _layout, _result, _table
from ._errors import InputError
from ._out import OutPath
from ._result import Result
from ._scoreboard import score

if TYPE_CHECKING:
    import pandas as pd


def load(path: OutPath) -> Result | pd.DataFrame | list[score.Score]:
    """Return what `run`, `sweep` or `validate` returned, from its directory or a file in it."""
    file = Path(path)
    if file.is_dir():
        found = [
            file / name
            for name in (_table.FILE, _layout.RESULT, score.FILES[0])
            if (file / name).exists()
        ]
        if not found:
            raise InputError(f"{path}: holds neither {_layout.RESULT} nor {_table.FILE}")
        file = found[0]
    elif file.name == "results.csv":
        file = file.with_name(_table.FILE)
    data = _result.read_versioned(file)
    if "scores" in data:
        return score.from_json(data["scores"])
    return _table.frame(data) if "points" in data else _result.read(file)
