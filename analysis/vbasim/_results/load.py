# SPDX-License-Identifier: BSD-3-Clause
"""Opens saved results."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from vbasim._base.errors import InputError
from vbasim._results import crossovers, layout, result_file, score, sensitivity_file, sweep_table
from vbasim._results.result_file import Result

if TYPE_CHECKING:
    import pandas as pd


def load(path: str | os.PathLike[str]) -> Result | pd.DataFrame | list[score.Score]:
    """Return what a command returned, from its directory or a file in it."""
    file = Path(path)
    if file.is_dir():
        found = [
            file / name
            for name in (sweep_table.FILE, layout.RESULT, score.FILES[0], sensitivity_file.FILES[0])
            if (file / name).exists()
        ]
        if not found:
            raise InputError(f"{path}: holds neither {layout.RESULT} nor {sweep_table.FILE}")
        file = found[0]
    elif file.name == "results.csv":
        file = file.with_name(sweep_table.FILE)
    elif file.name == crossovers.FILE:
        sweep = result_file.read_versioned(file.with_name(sweep_table.FILE))
        return crossovers.frame(sweep.get("crossovers", []))
    elif file.name == sensitivity_file.FILES[1]:
        file = file.with_suffix(".json")
    data = result_file.read_versioned(file)
    if "not_varied" in data:
        return sensitivity_file.frame(data)
    if "scores" in data:
        return score.from_json(data["scores"])
    return sweep_table.frame(data) if "points" in data else result_file.read(file)
