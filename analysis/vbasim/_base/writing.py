# SPDX-License-Identifier: BSD-3-Clause
"""Writes files so that nothing beside them is harmed, and names the file that fails."""

import json
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from vbasim._base.errors import WriteError

_ROOM = 2**20


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure into a WriteError that names `path`."""
    try:
        yield
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from None


def require_room(file: Path) -> None:
    """Raise WriteError if a file cannot grow. A program that met a full disk may not say so."""
    with writing(file), file.open("ab") as held:
        size = held.tell()
        try:
            os.posix_fallocate(held.fileno(), size, _ROOM)
        finally:
            held.truncate(size)


def is_plain(path: Path) -> bool:
    """Say whether a name is a file, and not a symbolic link, a pipe or a device."""
    return path.is_file() and not path.is_symlink()


def remove_plain(path: Path) -> None:
    if is_plain(path):
        path.unlink()


def _own_stream(path: Path) -> int | None:
    """Return our standard output or error, if that is what a name such as /dev/stdout leads to."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open an output. A link, a pipe or a device is written through.

    Any other file is replaced in one step, so that a reader never sees half of it.
    """
    with writing(path):
        if descriptor := _own_stream(path):
            sys.stdout.flush()
            sys.stderr.flush()
            with open(descriptor, "wb", closefd=False) as file:
                yield file
        elif os.path.lexists(path) and not (is_plain(path) and path.stat().st_nlink == 1):
            with path.open("wb") as file:
                yield file
        else:
            with _replacing(path) as file:
                yield file


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".vbasim-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            yield file
        if path.exists():
            draft.chmod(stat.S_IMODE(path.stat().st_mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    with opened(path) as file:
        file.write(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="replace"))


def as_json(value: object) -> bytes:
    return f"{json.dumps(value, indent=2)}\n".encode()


def write_json(path: Path, value: object) -> None:
    write_bytes(path, as_json(value))


def make_directory(path: Path) -> None:
    with writing(path):
        path.mkdir(parents=True, exist_ok=True)


def copy(source: Path, target: Path) -> None:
    make_directory(target.parent)
    with source.open("rb") as original, opened(target) as file:
        shutil.copyfileobj(original, file)
