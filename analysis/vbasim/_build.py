# SPDX-License-Identifier: BSD-3-Clause
"""Has SCons bring what a run needs up to date."""

import os
import shutil
import subprocess
import sys

from ._errors import MissingError
from ._files import locked
from ._places import ROOT, build_directory


def build(*targets: str) -> None:
    """Build targets of the SConstruct. Its messages go to standard error."""
    if not (ROOT / "SConstruct").is_file():
        raise MissingError("vbasim needs its checkout: install it with `pip install -e`")
    command = [sys.executable, "-m", "SCons", "--silent", "-C", str(ROOT), *targets]
    # SCons runs in the checkout, where a relative path would mean something else.
    environment = {
        name: os.path.abspath(value) if value and _is_tree(name) else value
        for name, value in os.environ.items()
    }
    with locked(build_directory() / "lock"):
        done = subprocess.run(command, env=environment, input=b"", stdout=2, check=False)
    if done.returncode:
        raise MissingError(
            f"building {' and '.join(targets)} failed; `vbasim doctor` shows what is missing"
        )


def _is_tree(variable: str) -> bool:
    return variable.startswith("VBASIM_") and variable.endswith(("_SOURCE", "_SIMPLESSD", "_CACHE"))


def find_tool(name: str) -> str | None:
    """Look for a program, in the system's sbin directories too."""
    return shutil.which(name, path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin")


def tool(name: str) -> str:
    """Return the path of a program that must be installed."""
    if found := find_tool(name):
        return found
    raise MissingError(f"{name} is not installed; see `vbasim doctor`")
