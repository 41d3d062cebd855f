# SPDX-License-Identifier: BSD-3-Clause
"""Finds the built-in parts. Each is one .cc file in the folder of its kind, and has its name."""

from __future__ import annotations

from pathlib import Path


def built_in(folder: str) -> tuple[str, ...]:
    """Return the names of the parts in a folder of src/."""
    try:
        # Only gem5 has this module. Its binary may run far from the sources.
        from .built_with import PARTS  # noqa: PLC0415
    except ImportError:
        return tuple(sorted(file.stem for file in (_sources() / folder).glob("*.cc")))
    return tuple(PARTS[folder])


def _sources() -> Path:
    """Return src/, which holds this package in a checkout, and which a wheel carries."""
    parent = Path(__file__).resolve().parents[1]
    carried = parent / "vbasim/_sources/src"
    return carried if carried.is_dir() else parent
