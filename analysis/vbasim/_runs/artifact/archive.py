# SPDX-License-Identifier: BSD-3-Clause
"""An artifact's container: a compressed tar file, whose members keep their holes."""

from __future__ import annotations

import gzip
import io
import os
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from vbasim._base.contents import data_ranges
from vbasim._base.errors import InputError
from vbasim._base.writing import opened, writing

_CHUNK = 2**20
_MOST_MEMBERS = 500_000
_QUICK = 4
_FAULTS = (
    *(tarfile.TarError, zlib.error, gzip.BadGzipFile, EOFError, ValueError, OverflowError),
    *(FileExistsError, IsADirectoryError, NotADirectoryError),
)


class Writer:
    """No owner, time or path of this machine gets into a member's header."""

    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar

    def _add(self, name: str, data: IO[bytes] | None = None, **fields: object) -> None:
        member = tarfile.TarInfo(name)
        for field, value in fields.items():
            setattr(member, field, value)
        self._tar.addfile(member, data)

    def add_bytes(self, name: str, data: bytes) -> None:
        self._add(name, io.BytesIO(data), size=len(data))

    def add_directory(self, name: str) -> None:
        self._add(name, type=tarfile.DIRTYPE, mode=0o755)

    def add_link(self, name: str, target: str) -> None:
        self._add(name, type=tarfile.SYMTYPE, linkname=target)

    def add_file(self, name: str, source: Path) -> None:
        size, mode = source.stat().st_size, 0o755 if os.access(source, os.X_OK) else 0o644
        with source.open("rb") as file:
            ranges = list(data_ranges(file.fileno()))
            if ranges == [(0, size)]:
                file.seek(0)
                self._add(name, file, size=size, mode=mode)
            else:
                self._add_sparse(name, file.fileno(), [*ranges, (size, size)], mode)

    def _add_sparse(self, name: str, source: int, ranges: list[tuple[int, int]], mode: int) -> None:
        """Use GNU tar's sparse format 1.0, which tarfile reads and does not write."""
        numbers = [len(ranges), *(n for start, end in ranges for n in (start, end - start))]
        listing = "".join(f"{number}\n" for number in numbers).encode()
        with tempfile.TemporaryFile() as packed:
            packed.write(listing + bytes(-len(listing) % tarfile.BLOCKSIZE))
            for start, end in ranges:
                for offset in range(start, end, _CHUNK):
                    packed.write(os.pread(source, min(_CHUNK, end - offset), offset))
            fields = {"major": "1", "minor": "0", "name": name, "realsize": str(ranges[-1][1])}
            headers = {f"GNU.sparse.{field}": value for field, value in fields.items()}
            size = packed.tell()
            packed.seek(0)
            self._add("sparse", packed, size=size, mode=mode, pax_headers=headers)


@contextmanager
def created(path: Path) -> Iterator[Writer]:
    with (
        opened(path) as file,
        gzip.GzipFile("", "wb", _QUICK, file, mtime=0) as zipped,
        tarfile.open(fileobj=zipped, mode="w|", format=tarfile.PAX_FORMAT) as tar,
    ):
        yield Writer(tar)


def unpack(archive: Path, folder: Path) -> None:
    """Fill an empty folder. Links are made last, so nothing is written through one."""
    try:
        with gzip.open(archive) as zipped, tarfile.open(fileobj=zipped, mode="r:") as tar:
            links = _unpack_files(tar, folder)
            # The checksum comes after all that tar reads.
            while zipped.read(_CHUNK):
                pass
        for place, target in links:
            if place.parent.resolve() != place.parent:
                raise ValueError(f"{place.relative_to(folder)} lies under a link")
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(target)
    except _FAULTS as error:
        raise InputError(f"{archive}: is not a sound artifact: {error}") from None


def _unpack_files(tar: tarfile.TarFile, folder: Path) -> list[tuple[Path, str]]:
    links = []
    for count, member in enumerate(tar):
        name = PurePosixPath(member.name)
        if name.is_absolute() or ".." in name.parts:
            raise ValueError(f"{member.name!r} would lie outside its folder")
        if count >= _MOST_MEMBERS:
            raise ValueError(f"it has more than {_MOST_MEMBERS} files")
        if member.issym():
            links.append((folder / name, member.linkname))
        elif member.isdir():
            (folder / name).mkdir(parents=True, exist_ok=True)
        elif member.isreg():
            _unpack_file(tar, member, folder / name)
        else:
            raise ValueError(f"{member.name!r} is no file, directory or symbolic link")
    return links


def _unpack_file(tar: tarfile.TarFile, member: tarfile.TarInfo, place: Path) -> None:
    ranges: list[tuple[int, int]] = member.sparse or [(0, member.size)]  # type: ignore[assignment]
    place.parent.mkdir(parents=True, exist_ok=True)
    if sum(size for _, size in ranges) > shutil.disk_usage(place.parent).free:
        raise ValueError(f"{member.name!r} is larger than the free space in the cache")
    with writing(place):
        tar.makefile(member, str(place))
        place.chmod(0o755 if member.mode & 0o100 else 0o644)


def inside(folder: Path, name: str) -> Path:
    """Return a file that an artifact names. Neither that name nor a link may lead outside it."""
    path = (folder / name).resolve()
    if not (path.is_relative_to(folder) and path.exists()):
        raise InputError(f"the artifact names {name}, which is not in it")
    return path
