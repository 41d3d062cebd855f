# SPDX-License-Identifier: BSD-3-Clause
"""workload.replay: repeats a trace's requests on the workload's file."""

from __future__ import annotations

import dataclasses
import struct
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from vbasim._base.errors import InputError
from vbasim._base.files import stamp
from vbasim._base.places import build_directory
from vbasim._config.config import FS_BLOCK, Config
from vbasim._machine.guest.image import WORKLOAD_FILE
from vbasim._machine.guest.job import Job
from vbasim._machine.workloads import traces
from vbasim._machine.workloads.traces import Request
from vbasim._results.record import Record
from vbasim._results.timings import Timings, from_samples
from vbasim_parameters.kinds import SIZE

_REPLAYER = "/bin/replayer"
_LIST = "/opt/requests"
# As in workloads/replayer.c.
_REQUEST = struct.Struct("<QQII")
_ACTIONS = ("read", "write", "sync", "datasync")
_NS_PER_US = 1000
_LATEST_US = 2**53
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
    if (
        last := max(_requests(config), key=lambda each: each.microseconds)
    ).microseconds > _LATEST_US:
        raise InputError(f"{where}: line {last.line} has a time that is centuries away")
    needed = max(each.offset + each.length for each in transfers)
    if needed > config.number("workload.file_size"):
        raise InputError(f"{where}: needs workload.file_size={-(-needed // _MIB)}MiB or more")
    return 1


def _warm_up(config: Config, transfers: list[Request]) -> Iterator[tuple[str, int, int]]:
    """Yield untimed requests that pay for what happens only once.

    A read in each extent that the trace uses makes the extent known. The longest read and write,
    at the end of the file, give the process its queue and its buffers' translations.
    """
    blocks, extents = config.file_blocks(), config.extents()
    block, size = config.number("ssd.block_size"), config.number("workload.file_size")
    used = {
        ((offset // FS_BLOCK + 1) * extents - 1) // blocks
        for each in transfers
        for offset in (each.offset, each.offset + each.length - 1)
    }
    for action in _TRANSFERS:
        if length := max((each.length for each in transfers if each.action == action), default=0):
            yield from [(action, (size - length) // block * block, length)] * 2
    for index in sorted(used):
        yield "read", index * blocks // extents * FS_BLOCK, block


def job(config: Config) -> Job:
    requests = [each for each in _requests(config) if each.action != "trim"]
    untimed = list(_warm_up(config, [each for each in requests if each.action in _TRANSFERS]))
    packed = [_REQUEST.pack(0, *extent, _ACTIONS.index(action)) for action, *extent in untimed]
    scale = _NS_PER_US if config["workload.paced"] else 0
    for each in requests:
        due = max(0, each.microseconds - requests[0].microseconds) * scale
        length = each.length if each.action in _TRANSFERS else 0
        packed.append(_REQUEST.pack(due, each.offset, length, _ACTIONS.index(each.action)))
    files: dict[str, Path | bytes] = {_REPLAYER: build_directory() / "guest/replayer"}
    files[_LIST] = b"".join(packed)
    return Job([_REPLAYER, WORKLOAD_FILE, _LIST, str(len(untimed))], files, self_marks=True)


def most_written(config: Config) -> int | None:
    written = sum(each.length + FS_BLOCK for each in _requests(config) if each.action == "write")
    return min(written, config.number("workload.file_size"))


def timings(config: Config, record: Record) -> Timings:
    record.require_success("the replay")
    requests = _requests(config)
    transfers = [each.length for each in requests if each.action in _TRANSFERS]
    trims = sum(each.action == "trim" for each in requests)
    has_syncs = len(transfers) + trims < len(requests)
    note = f"trims: the trace's {trims} were left out, as a file cannot be trimmed"
    return dataclasses.replace(
        from_samples(record, config, len(transfers), sum(transfers)),
        notes=(note,) if trims else (),
        has_other_commands=has_syncs or record.stats["driver.metadata_bytes"] > 0,
    )
