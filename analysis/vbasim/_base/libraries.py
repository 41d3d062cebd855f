# SPDX-License-Identifier: BSD-3-Clause
"""The shared libraries that a program needs."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

from vbasim._base.build import tool
from vbasim._base.errors import InputError
from vbasim._base.files import stamp

# The guest's loader searches this directory without being told to.
DIRECTORY = "/lib/x86_64-linux-gnu"

_NAMED = re.compile(r"^\s*(\S+) => (.+?)(?: \(0x\w+\))?$", re.MULTILINE)
_ABSOLUTE = re.compile(r"^\s*(/.+?) \(0x\w+\)$", re.MULTILINE)


def _is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def is_system(library: Path) -> bool:
    """Say whether a library comes with this machine's packages, and is not the user's own."""
    return str(library).startswith(("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"))


def is_static(program: Path) -> bool:
    """Say whether a file is a program that no library can be preloaded into."""
    return _is_elf(program) and os.access(program, os.X_OK) and not needed_by(program)


def needed_by(program: Path) -> dict[str, Path]:
    """Map the guest's paths to this machine's, for each library and the loader."""
    if not _is_elf(program):
        return {}
    listing = subprocess.run(
        [tool("ldd"), program.absolute()], capture_output=True, text=True, check=False
    ).stdout
    libraries = {path: Path(path) for path in _ABSOLUTE.findall(listing) if " => " not in path}
    for name, path in _NAMED.findall(listing):
        if not path.startswith("/"):
            raise InputError(f"{program}: its library {name} was not found")
        libraries[name if name.startswith("/") else f"{DIRECTORY}/{name}"] = Path(path)
    return libraries


def with_own_needs(library: Path) -> list[Path]:
    """Return a library, and then those that it needs which are not the system's."""
    return _with_own_needs(library, stamp(library))


@cache
def _with_own_needs(library: Path, _stamp: object) -> list[Path]:
    return [library, *(file for file in needed_by(library).values() if not is_system(file))]
