# SPDX-License-Identifier: BSD-3-Clause
"""The directories of the sources, the build and the cache.

SConstruct imports this file by itself, so it must import no other module of vbasim.
"""

import hashlib
import os
from pathlib import Path

import platformdirs

# An installed wheel has the sources of the models and the guest in this directory.
_CARRIED = Path(__file__).resolve().parents[1] / "_sources"
ROOT = _CARRIED if _CARRIED.is_dir() else Path(__file__).resolve().parents[3]


def build_directory() -> Path:
    """Return the directory for what is built from our own sources."""
    if ROOT != _CARRIED:
        return ROOT / "build"
    return cache_directory() / "builds" / hashlib.sha256(bytes(ROOT)).hexdigest()[:12]


def cache_directory() -> Path:
    """Return the directory for upstream builds, disk images and checkpoints."""
    if chosen := os.environ.get("VBASIM_CACHE"):
        return Path(chosen).resolve()
    return platformdirs.user_cache_path("vbasim")
