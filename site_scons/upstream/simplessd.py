# SPDX-License-Identifier: BSD-3-Clause
"""Finds the headers and the compiled code in a SimpleSSD tree that the user has built."""

from dataclasses import dataclass
from pathlib import Path

from .cache import RecipeError


@dataclass(frozen=True)
class Installation:
    """What our adapter compiles and links against."""

    includes: list[Path]
    binaries: list[Path]


def find(tree: Path) -> Installation:
    """Look through a tree, which may be SimpleSSD-Standalone's."""

    tree = tree.absolute()

    def one(pattern: str, what: str) -> Path:
        found = sorted(tree.rglob(pattern))
        if len(found) != 1:
            problem = "has no" if not found else "has more than one"
            raise RecipeError(f"VBASIM_SIMPLESSD={tree} {problem} {pattern} ({what})")
        return found[0]

    source = one("hil/hil.hh", "SimpleSSD's source").parents[1]
    if not (source / "sim/simulator.hh").is_file() or (source / "sim/engine.hh").exists():
        raise RecipeError(f"{source} is not SimpleSSD 2.0, the version that vbasim supports")
    unbuilt = "vbasim does not build it"
    binaries = [one("libsimplessd.a", unbuilt), one("libmcpat.a", unbuilt)]
    # Standalone makes no library of DRAMPower.
    binaries += sorted(tree.rglob("drampower/src/**/*.o")) or [one("libdrampower.a", unbuilt)]
    drampower = one("libdrampower/LibDRAMPower.h", "DRAMPower's source").parents[1]
    mcpat = source / "lib/mcpat"
    return Installation([source, mcpat, mcpat / "cacti", source / "lib/inih", drampower], binaries)
