# SPDX-License-Identifier: BSD-3-Clause
"""The user's files and directories for the guest's /opt, with their shared libraries."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from vbasim._base import libraries
from vbasim._base.errors import InputError
from vbasim._machine.guest import newer_libc

_MOST_ENTRIES = 20_000


class Link(NamedTuple):
    """A symbolic link."""

    target: str


# A name that ends with a slash is a directory's, and has no bytes.
Source = Path | bytes | Link


def readable(paths: Iterable[str | os.PathLike[str]], option: str) -> list[Path]:
    """Check what the user has named. A directory's own name is its last, even if given as a dot."""
    found = []
    for given in paths:
        found.append(path := Path(os.path.abspath(given)))
        if not ((path.is_file() or path.is_dir()) and os.access(path, os.R_OK) and path.name):
            raise InputError(f"{option} {given}: is not a readable file or directory")
    return found


def entries(path: Path) -> Iterator[tuple[str, Source]]:
    """Yield what a file or a directory comes to, by the guest's paths, without the libraries."""
    if not path.is_dir():
        yield f"/opt/{path.name}", path
        return
    found = list(islice(path.rglob("*"), _MOST_ENTRIES + 1))
    if len(found) > _MOST_ENTRIES:
        raise InputError(f"{path}: a directory to put may hold {_MOST_ENTRIES} files")
    for entry in (path, *sorted(found)):
        name = f"/opt/{entry.relative_to(path.parent)}"
        stays_inside = entry != path and entry.resolve().is_relative_to(path.resolve())
        if entry.is_symlink() and stays_inside:
            yield name, Link(os.path.relpath(entry.resolve(), entry.parent.resolve()))
        elif entry.is_file() and os.access(entry, os.R_OK):
            yield name, entry
        elif entry.is_symlink() and entry != path:
            yield name, Link(os.readlink(entry))
        elif entry.is_dir() and os.access(entry, os.R_OK):
            yield f"{name}/", b""
        else:
            raise InputError(f"{entry}: is not a readable file or directory")


def _with_own(name: str, file: Path) -> dict[str, Path]:
    try:
        return {name: file} | libraries.needed_by(file)
    except libraries.TooNewError:
        return dict(newer_libc.with_libraries(name, file))


def with_libraries(path: Path) -> Iterator[tuple[str, Source]]:
    for name, source in entries(path):
        found: dict[str, Source] = {name: source}
        if source == path:
            found |= _with_own(name, path)
        elif isinstance(source, Path):
            # A directory may hold plug-ins that are never loaded, and libraries of its own.
            with suppress(InputError):
                needed = _with_own(name, source).items()
                found |= (e for e in needed if not e[1].resolve().is_relative_to(path.resolve()))
        yield from found.items()
