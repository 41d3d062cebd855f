# SPDX-License-Identifier: BSD-3-Clause
"""The drive's contents: a sparse ext4 image that holds the workload's file."""

import errno
import os
import subprocess
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from vbasim._base import debian
from vbasim._base.build import tool
from vbasim._base.contents import contents, tree
from vbasim._base.errors import InputError, WriteError
from vbasim._base.files import cached, digest, stamp
from vbasim._base.places import build_directory
from vbasim._base.writing import opened, write_text
from vbasim._config.units import FS_BLOCK
from vbasim._config.values import Values
from vbasim._machine.guest import workload_file

_GROUP = 128 * 2**20
_BYTES_PER_INODE = 65536
_MOST_FILES = 100_000
_PIECE = 2**16
_UUID = "76626173-696d-4000-8000-000000000001"
_FEATURES = (
    "none,has_journal,ext_attr,dir_index,filetype,extent,64bit,flex_bg,sparse_super,"
    "sparse_super2,large_file,huge_file,dir_nlink,extra_isize,metadata_csum"
)
# All metadata lies at the start, which leaves one free run for the file.
_EXTENDED = f"num_backup_sb=0,packed_meta_blocks=1,lazy_journal_init=1,hash_seed={_UUID}"
_OPTIONS = (
    *("-t", "ext4", "-T", "ext4", "-O", _FEATURES, "-E", _EXTENDED, "-U", _UUID),
    *("-b", str(FS_BLOCK), "-I", "256", "-i", str(_BYTES_PER_INODE), "-m", "0", "-J", "size=64"),
)
# In place of the machine's own, which would have a say in the layout.
_MKE2FS_CONF = "[fs_types]\next4 = {\nblocksize = 4096\n}\n"


def room_for(folder: Path) -> int:
    """Bound the bytes that a directory of the user's takes in the file system."""
    entries = list(islice(folder.rglob("*"), _MOST_FILES + 1))
    if len(entries) > _MOST_FILES or folder / workload_file.NAME in entries:
        raise InputError(
            f"workload.data={folder}: may hold {_MOST_FILES} files, "
            f"and none named {workload_file.NAME}"
        )
    return sum(entry.lstat().st_size + _BYTES_PER_INODE for entry in entries)


def room_for_file(size: int) -> int:
    """Bound the bytes that a file takes, with a gap after each extent."""
    return size + size // _GROUP * FS_BLOCK + _BYTES_PER_INODE


def size_for(data_bytes: int) -> int:
    """Return the size of a file system that holds so much, with its own tables and journal."""
    return (data_bytes + data_bytes // 64) // _GROUP * _GROUP + 2 * _GROUP


def _mkfile() -> Path:
    return build_directory() / "mkfile"


def maker_digest() -> str:
    """Identify the program that lays out the workload's file."""
    return contents(_mkfile())


def ensure(size: int, tenant: Values, further: Mapping[str, int], folder: Path | None) -> Path:
    """Return an image of that size, with the tenant's file and the contents of `folder`.

    `further` has the sizes of more files of zeros. A name that ends with a slash is a directory's.
    """
    listed = "".join(f"{length} {name}\0" for name, length in further.items())
    layout = [workload_file.NAME, str(tenant["workload.file_size"])]
    layout += [str(workload_file.extents(tenant)), str(tenant["workload.extent_layout"])]
    layout += [str(workload_file.count(tenant))]
    data = [str(folder)] if folder else []

    def make(entry: Path) -> None:
        disk = entry / "disk.img"
        with opened(disk) as file:
            file.truncate(size)
        write_text(entry / "mke2fs.conf", _MKE2FS_CONF)
        _run(entry, tool("mke2fs"), "-q", *_OPTIONS, *(["-d", *data] if data else []), disk)
        _run(entry, *debian.command(_mkfile()), disk, *layout, *data, given=listed)
        disk.chmod(0o444)

    key = digest(Path(__file__), maker_digest(), size, layout, listed, folder and tree(folder))
    return cached("images", key, make) / "disk.img"


def joined(parts: Mapping[int, Path]) -> Path:
    """Return a sparse image that has each of these at its offset."""
    if list(parts) == [0]:
        return parts[0]

    def make(entry: Path) -> None:
        with opened(entry / "disk.img") as disk:
            for start, part in parts.items():
                for offset, data in _data_of(part):
                    disk.seek(start + offset)
                    disk.write(data)
                disk.truncate(start + part.stat().st_size)
        (entry / "disk.img").chmod(0o444)

    key = digest([(start, str(part), stamp(part)) for start, part in parts.items()])
    return cached("images", key, make) / "disk.img"


def _data_of(image: Path) -> Iterator[tuple[int, bytes]]:
    """Yield the pieces of a file that are not all zeros, without reading its holes."""
    with image.open("rb", buffering=0) as file:
        try:
            while True:
                offset = file.seek(file.tell(), os.SEEK_DATA)
                if (data := file.read(_PIECE)).count(0) < len(data):
                    yield offset, data
        except OSError as error:
            if error.errno != errno.ENXIO:
                raise


def _run(entry: Path, *command: str | Path, given: str = "") -> None:
    fixed = {"E2FSPROGS_FAKE_TIME": "1000000000", "MKE2FS_CONFIG": str(entry / "mke2fs.conf")}
    done = subprocess.run(
        command, env=os.environ | fixed, input=given, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise WriteError(f"cannot write {entry / 'disk.img'}: {done.stdout}{done.stderr}".strip())
