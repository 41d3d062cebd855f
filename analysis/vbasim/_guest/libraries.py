# SPDX-License-Identifier: BSD-3-Clause
"""The shared libraries that a program needs."""

import re
import subprocess
from pathlib import Path

from .._build import tool
from .._errors import InputError

# The guest's loader searches this directory without being told to.
DIRECTORY = "/lib/x86_64-linux-gnu"

_NAMED = re.compile(r"^\s*(\S+) => (.+?)(?: \(0x\w+\))?$", re.MULTILINE)
_ABSOLUTE = re.compile(r"^\s*(/.+?) \(0x\w+\)$", re.MULTILINE)


def needed_by(program: Path) -> dict[str, Path]:
    """Map the guest's paths to this machine's, for each library and the loader."""
    with program.open("rb") as file:
        if file.read(4) != b"\x7fELF":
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
