# SPDX-License-Identifier: BSD-3-Clause
"""The shared libraries that a program needs."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

from vbasim._base import debian
from vbasim._base.errors import InputError
from vbasim._base.files import stamp
from vbasim._base.packages import find_tool
from vbasim._base.places import build_directory

_NAMED = re.compile(r"^\s*(\S+) => (.+?)(?: \(0x\w+\))?$", re.MULTILINE)
_ABSOLUTE = re.compile(r"^\s*(/.+?) \(0x\w+\)$", re.MULTILINE)
_TOO_NEW = re.compile(r"([^/\s]+): version `(\S+)' not found")


class TooNewError(InputError):
    """A program was built for newer libraries than Debian 12's."""


def _is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def is_system(library: Path) -> bool:
    """Say whether a library comes from a system's packages, and is not the user's own."""
    name = str(library).removeprefix(str(debian.file("/")).rstrip("/"))
    return name.startswith(("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"))


def _is_dynamic(file: Path) -> bool:
    verify: list[str | Path] = [debian.file(debian.LOADER), "--verify", file.absolute()]
    return _is_elf(file) and subprocess.call(verify, stderr=subprocess.DEVNULL) in (0, 2)


def is_static(program: Path) -> bool:
    """Say whether a file is a program that no library can be preloaded into."""
    if not (_is_elf(program) and os.access(program, os.X_OK)):
        return False
    return not (_is_dynamic(program) and _NAMED.search(_listing(debian.LOADER, program)))


def _listing(loader: str | Path, program: Path, *options: str) -> str:
    """Ask a loader what it would load, as ldd does."""
    return subprocess.run(
        [loader, *options, program.absolute()],
        env=os.environ | {"LD_TRACE_LOADED_OBJECTS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    ).stdout


def _by_place(program: Path, listing: str) -> dict[str, Path]:
    libraries = {path: Path(path) for path in _ABSOLUTE.findall(listing) if " => " not in path}
    for name, path in _NAMED.findall(listing):
        if not path.startswith("/"):
            raise InputError(f"{program}: its library {name} was not found")
        libraries[name if name.startswith("/") else f"{debian.LIBRARIES}/{name}"] = Path(path)
    return libraries


def needed_here_by(program: Path) -> dict[str, Path]:
    """Map the guest's paths to this machine's own files, for each library and the loader."""
    return _by_place(program, _listing(debian.LOADER, program))


def needed_by(program: Path) -> dict[str, Path]:
    """The same, but with Debian 12's file wherever it has one and the user has not."""
    if not _is_dynamic(program):
        return {}
    if not debian.tree():
        return needed_here_by(program)
    own: list[Path] = []
    # What we build has no library of the user's, whatever LD_LIBRARY_PATH says.
    if not program.is_relative_to(build_directory()):
        found = (Path(path) for _, path in _NAMED.findall(_listing(debian.LOADER, program)))
        own = [file.parent for file in found if file.is_absolute() and not is_system(file)]
    folders = os.pathsep.join(map(str, (*own, debian.file(debian.LIBRARIES))))
    listing = _listing(debian.file(debian.LOADER), program, "--library-path", folders)
    if newer := _TOO_NEW.search(listing):
        raise TooNewError(
            f"{program}: needs {newer[2]} of {newer[1]}, which is newer than Debian 12's; "
            f"build it with {find_tool('gcc')}"
        )
    libraries = _by_place(program, listing)
    # A library names no loader, and the loader then lists itself by its place on this machine.
    libraries.pop(str(debian.file(debian.LOADER)), None)
    return libraries


def with_own_needs(library: Path) -> list[Path]:
    """Return a library, and then those that it needs which are not the system's."""
    return _with_own_needs(library, stamp(library))


@cache
def _with_own_needs(library: Path, _stamp: object) -> list[Path]:
    return [library, *(file for file in needed_by(library).values() if not is_system(file))]
