# SPDX-License-Identifier: BSD-3-Clause
"""What a checkpoint of a job that has begun holds, beside gem5's files."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from regions import Regions

FOOTPRINT = "vbasim-footprint"
_PHASE = "vbasim-phase.json"


def write(simulator: Any, checkpoint: Path, regions: Regions, *, timed: bool) -> None:
    """Save a checkpoint. The CPUs must be the atomic ones, so that it restores under any model."""
    simulator.save_checkpoint(checkpoint)
    (checkpoint / _PHASE).write_text(json.dumps({"timed": timed, "regions": asdict(regions)}))


def phase(checkpoint: Path) -> tuple[Regions, bool] | None:
    """Return the job's regions and whether it is in its timed part, or None if it has not begun."""
    if not (checkpoint / _PHASE).exists():
        return None
    held = json.loads((checkpoint / _PHASE).read_text())
    return Regions(**held["regions"]), held["timed"]
