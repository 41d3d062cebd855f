# SPDX-License-Identifier: BSD-3-Clause
"""The drive's contents: a sparse ext4 image that holds the workload's file."""

import os
import subprocess
from itertools import islice
from pathlib import Path

from vbasim._base.build import tool
from vbasim._base.contents import tree
from vbasim._base.errors import InputError, WriteError
from vbasim._base.files import cached, digest
from vbasim._base.places import build_directory
from vbasim._base.writing import opened, write_text
from vbasim._config.config import FS_BLOCK, Config
from vbasim._machine.guest import database

WORKLOAD_FILE = "workload.dat"

_GROUP = 128 * 2**20
_BYTES_PER_INODE = 65536
_MOST_FILES = 100_000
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


def _data_bytes(config: Config) -> int:
    if not config["workload.data"]:
        return 0
    folder = Path(str(config["workload.data"]))
    entries = list(islice(folder.rglob("*"), _MOST_FILES + 1))
    if len(entries) > _MOST_FILES or folder / WORKLOAD_FILE in entries:
        raise InputError(
            f"workload.data={folder}: may hold {_MOST_FILES} files, and none named {WORKLOAD_FILE}"
        )
    return sum(entry.lstat().st_size + _BYTES_PER_INODE for entry in entries)


def size(config: Config) -> int:
    """Return the size of the file system that `ensure` would make."""
    data = (config.file_blocks() + config.extents()) * FS_BLOCK + config.number("ssd.free_space")
    data += _data_bytes(config) + database.most_bytes(config)
    return (data + data // 64) // _GROUP * _GROUP + 2 * _GROUP


def ensure(config: Config) -> Path:
    """Return the path of the image that the drive starts from."""
    if config["ssd.image"]:
        return Path(str(config["ssd.image"]))
    mkfile = build_directory() / "mkfile"
    layout = [WORKLOAD_FILE, str(config["workload.file_size"]), str(config.extents())]
    layout.append(str(config["workload.extent_layout"]))
    data = str(database.ensure(config) if config.application() else config["workload.data"])

    def make(entry: Path) -> None:
        disk = entry / "disk.img"
        with opened(disk) as file:
            file.truncate(size(config))
        write_text(entry / "mke2fs.conf", _MKE2FS_CONF)
        _run(entry, tool("mke2fs"), "-q", *_OPTIONS, *(["-d", data] if data else []), disk)
        _run(entry, mkfile, disk, *layout, *([data] if data else []))
        disk.chmod(0o444)

    key = digest(Path(__file__), mkfile, size(config), layout, data and tree(Path(data)))
    return cached("images", key, make) / "disk.img"


def _run(entry: Path, *command: str | Path) -> None:
    fixed = {"E2FSPROGS_FAKE_TIME": "1000000000", "MKE2FS_CONFIG": str(entry / "mke2fs.conf")}
    done = subprocess.run(
        command, env=os.environ | fixed, input="", capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise WriteError(f"cannot write {entry / 'disk.img'}: {done.stdout}{done.stderr}".strip())
