# SPDX-License-Identifier: BSD-3-Clause
"""Has SCons bring what a run needs up to date."""

import os
import subprocess
import sys
from collections.abc import Sequence

from vbasim._base import debian, packages
from vbasim._base.errors import MissingError
from vbasim._base.files import locked
from vbasim._base.places import ROOT, build_directory, cache_directory
from vbasim._base.writing import require_room


def build(*targets: str) -> None:
    """Build targets of the SConstruct. Its messages go to standard error."""
    _run_scons(targets)


def _run_scons(targets: Sequence[str]) -> None:
    places = f"BUILD={build_directory()}", f"CACHE={cache_directory()}"
    command = [sys.executable, "-m", "SCons", "--silent", "-C", str(ROOT), *places, *targets]
    # SCons runs in the checkout, where a relative path would mean something else.
    environment = {
        name: os.path.abspath(value) if value and _is_tree(name) else value
        for name, value in os.environ.items()
    } | {"PATH": debian.search_path(), debian.VARIABLE: str(debian.tree() or "none")}
    with locked(build_directory() / "lock"):
        done = subprocess.run(command, env=environment, input=b"", stdout=2, check=False)
        if done.returncode:
            # SCons writes this file even when there is nothing to build.
            require_room(build_directory() / "signatures.dblite")
    if done.returncode:
        absent = [sign for _, sign, found in packages.survey() if not found]
        advice = "`vbasim doctor` shows what is missing"
        if absent:
            advice = f"{absent[0]} is missing; see `vbasim doctor`"
        raise MissingError(f"building {' and '.join(targets)} failed; {advice}")


def _is_tree(variable: str) -> bool:
    return variable.startswith("VBASIM_") and variable.endswith(("_SOURCE", "_SIMPLESSD", "_CACHE"))


def tool(name: str) -> str:
    """Return the path of a program that must be installed."""
    if found := packages.find_tool(name):
        return found
    raise MissingError(f"{name} is not installed; see `vbasim doctor`")
