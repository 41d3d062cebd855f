# SPDX-License-Identifier: BSD-3-Clause
"""read_iolog: the logs that a job replays, with their files on the simulated drive."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from vbasim._base.errors import InputError
from vbasim._base.files import stamp
from vbasim._machine.fio.rewriting import on_drive
from vbasim._machine.traces import formats, ordered
from vbasim._machine.traces.formats.blktrace import Blktrace
from vbasim._machine.traces.formats.iolog import Iolog

_LARGEST_FILE = 2**28


@dataclass(frozen=True)
class Log:
    """What the guest's fio reads, and the size that each file in it must have."""

    data: bytes
    sizes: dict[str, int]
    is_binary: bool
    requests: int


def locate(name: str, job_file: Path) -> Path:
    """fio looks in its working directory, and we look beside the job file too."""
    for path in (Path(name).absolute(), job_file.parent / name):
        if path.is_file():
            return path
    raise InputError(f"read_iolog={name}: there is no such file")


def read(name: str, job_file: Path) -> Log:
    path = locate(name, job_file)
    try:
        return _read(path, stamp(path))
    except InputError as error:
        raise InputError(f"read_iolog={name}: {error}") from None


def _renamed(name: str) -> str:
    """fio ends a name at the first space."""
    return "_".join(on_drive(name).split())


@lru_cache(maxsize=16)
def _read(path: Path, _stamp: object) -> Log:
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"is over the limit of {_LARGEST_FILE} bytes; workload.replay takes more")
    reader = formats.of(path)
    if isinstance(reader, Iolog):
        data = "".join(f"{line}\n" for line in reader.rewritten(_renamed)).encode()
    elif isinstance(reader, Blktrace) and len(reader.files()) == 1:
        data = path.read_bytes()
    else:
        raise InputError("fio reads an iolog or one file of blktrace's; use workload.replay")
    trace = ordered.read(path)
    sizes = {_renamed(name): span[1] for name, span in trace.spans_with_trims.items() if span}
    return Log(data, sizes, isinstance(reader, Blktrace), sum(map(len, trace.parts())))
