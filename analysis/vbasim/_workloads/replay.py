# SPDX-License-Identifier: BSD-3-Clause
"""workload.replay: has fio repeat a trace's requests on the workload's file."""

from __future__ import annotations

import dataclasses
from functools import lru_cache
from pathlib import Path

from vbasim_parameters.kinds import SIZE

from .._config import FS_BLOCK, Config
from .._errors import InputError, RunError
from .._files import stamp
from .._guest.image import WORKLOAD_FILE
from .._guest.job import Job
from .._record import Record
from .._timings import Timings
from . import fio, traces
from .traces import Request

_GUEST_PATH = "/opt/replay.iolog"
_TRANSFERS = ("read", "write")
_LONGEST_REQUEST = 2**25
_MIB = 2**20


def _requests(config: Config) -> list[Request]:
    path = Path(str(config["workload.replay"]))
    return _laid_out(path, stamp(path))


@lru_cache(maxsize=2)
def _laid_out(path: Path, _stamp: object) -> list[Request]:
    """Put the used part of each of the trace's files or devices after that of the one before."""
    requests = traces.read(path)
    spans: dict[str, tuple[int, int]] = {}
    for each in (request for request in requests if request.action in _TRANSFERS):
        low, high = spans.get(each.target, (each.offset, 0))
        spans[each.target] = min(low, each.offset), max(high, each.offset + each.length)
    shifts, end = {}, 0
    for target, (low, high) in spans.items():
        shifts[target] = end - low // FS_BLOCK * FS_BLOCK
        end = -(-(high + shifts[target]) // FS_BLOCK) * FS_BLOCK
    return [
        each._replace(offset=each.offset + shifts[each.target] if each.action in _TRANSFERS else 0)
        for each in requests
    ]


def check(config: Config) -> int:
    where, block = f"workload.replay: {config['workload.replay']}", config.number("ssd.block_size")
    transfers = [each for each in _requests(config) if each.action in _TRANSFERS]
    for each in transfers:
        if not 0 < each.length <= _LONGEST_REQUEST or (each.offset | each.length) % block:
            raise InputError(
                f"{where}: line {each.line} must be whole blocks of ssd.block_size={block}, "
                f"and at most {SIZE.show(_LONGEST_REQUEST)}"
            )
    needed = max(each.offset + each.length for each in transfers)
    if needed > config.number("workload.file_size"):
        raise InputError(f"{where}: needs workload.file_size={-(-needed // _MIB)}MiB or more")
    return 1


def job(config: Config) -> Job:
    requests = [each for each in _requests(config) if each.action != "trim"]
    start = requests[0].microseconds
    lines = ["fio version 3 iolog", f"0 {WORKLOAD_FILE} add", f"0 {WORKLOAD_FILE} open"]
    time = 0
    for each in requests:
        # fio takes a time of 0 for none, and does not wait for the next one.
        time = max(time, each.microseconds - start + 1)
        lines.append(f"{time} {WORKLOAD_FILE} {each.action} {each.offset} {each.length}")
    hurried = int(not config["workload.paced"])
    made = fio.job_of(
        f"[replay]\nioengine=psync\ndirect=1\nread_iolog={_GUEST_PATH}\nreplay_no_stall={hurried}\n"
    )
    made.files[_GUEST_PATH] = "".join(f"{line}\n" for line in lines).encode()
    return made


def timings(config: Config, record: Record) -> Timings:
    found, requests = fio.report(record), _requests(config)
    transfers = [each.length for each in requests if each.action in _TRANSFERS]
    if (found.ios, found.bytes) != (len(transfers), sum(transfers)):
        raise RunError(
            f"fio replayed {found.ios} requests of {found.bytes} bytes, "
            f"where the trace has {len(transfers)} of {sum(transfers)}"
        )
    if trims := sum(each.action == "trim" for each in requests):
        note = f"trims: the trace's {trims} were left out, as a file cannot be trimmed"
        return dataclasses.replace(found, notes=(*found.notes, note))
    return found
