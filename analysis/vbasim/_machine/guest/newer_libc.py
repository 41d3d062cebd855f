# SPDX-License-Identifier: BSD-3-Clause
"""A program that needs newer libraries than the guest's takes this machine's along.

They go into a directory of their own, so the guest's other programs keep theirs. A program names
its loader, and the loader names the directories that it searches. The guest gets copies of both,
in which those names start with /own in place of /lib.
"""

from collections.abc import Iterator
from pathlib import Path

from vbasim._base import debian, libraries
from vbasim._base.contents import contents
from vbasim._base.files import cached, digest


def _moved(name: str) -> str:
    return name.replace("/lib", "/own", 1)


def _renaming(file: Path, name: str) -> Path:
    """Return a copy of a file, with the moved name wherever a string of it is that name."""

    def copy(entry: Path) -> None:
        old, new = (f"{each}\0".encode() for each in (name, _moved(name)))
        (entry / file.name).write_bytes(file.read_bytes().replace(old, new))

    return cached("compiled", digest(Path(__file__), file.name, contents(file)), copy) / file.name


def with_libraries(name: str, program: Path) -> Iterator[tuple[str, Path]]:
    """Yield the program and what it needs, by the guest's paths."""
    yield name, _renaming(program, debian.LOADER)
    for place, file in libraries.needed_here_by(program).items():
        is_loader = place == debian.LOADER
        yield _moved(place), _renaming(file, f"{debian.LIBRARIES}/") if is_loader else file
