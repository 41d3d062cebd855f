# SPDX-License-Identifier: BSD-3-Clause
"""Where things are. SConstruct reads this too, so it imports nothing of ours."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def build_directory() -> Path:
    """Return the directory for what is built from this checkout."""
    return ROOT / "build"


def cache_directory() -> Path:
    """Return the directory for upstream builds, disk images and checkpoints."""
    if chosen := os.environ.get("VBASIM_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vbasim"
