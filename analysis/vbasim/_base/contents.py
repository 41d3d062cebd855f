# SPDX-License-Identifier: BSD-3-Clause
"""Identifies input files by what they hold. Each is read once for as long as it is unchanged."""

import errno
import hashlib
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from stat import S_ISDIR, S_ISLNK, S_ISREG

from vbasim._base.files import digest, stamp

_CHUNK = 2**20
_SECTOR = 512


def contents(path: Path) -> str:
    """Identify a file's bytes."""
    return _contents(path, stamp(path))


@cache
def _contents(path: Path, _stamp: object) -> str:
    return digest(path)


def stored(path: Path) -> str:
    """Identify a file's bytes and its holes. A hole is not read, however large."""
    return _stored(path, stamp(path))


@cache
def _stored(path: Path, _stamp: object) -> str:
    whole = hashlib.sha256(b"%d" % path.stat().st_size)
    with path.open("rb", buffering=0) as file:
        for start, end in data_ranges(file.fileno()):
            whole.update(b" %d %d " % (start, end))
            for offset in range(start, end, _CHUNK):
                whole.update(os.pread(file.fileno(), min(_CHUNK, end - offset), offset))
    return whole.hexdigest()[:16]


def data_ranges(descriptor: int) -> Iterator[tuple[int, int]]:
    """Yield the ranges between a file's holes, as workloads/zeros.c finds them."""
    status, end = os.fstat(descriptor), 0
    if status.st_blocks * _SECTOR >= status.st_size:
        yield 0, status.st_size
        return
    while True:
        try:
            start = os.lseek(descriptor, end, os.SEEK_DATA)
        except OSError as error:
            if error.errno == errno.ENXIO:
                return
            raise
        end = os.lseek(descriptor, start, os.SEEK_HOLE)
        yield start, end


def files_under(folder: Path) -> dict[str, str]:
    """Identify each file and link under a directory, by its name there."""
    found = {}
    for entry in sorted(folder.rglob("*")):
        mode = entry.lstat().st_mode
        if S_ISREG(mode) or S_ISLNK(mode):
            held = stored(entry) if S_ISREG(mode) else digest(os.readlink(entry))
            found[str(entry.relative_to(folder))] = held
    return found


def tree(folder: Path) -> str:
    """Identify all that a guest can see of a directory that is copied to its drive."""
    statuses = {
        str(entry.relative_to(folder)): entry.lstat() for entry in sorted(folder.rglob("*"))
    }
    seen = [
        (name, s.st_mode, s.st_uid, s.st_gid, int(s.st_mtime), S_ISDIR(s.st_mode) or s.st_nlink)
        for name, s in statuses.items()
    ]
    return digest(seen, files_under(folder))
