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
from vbasim._config.units import FS_BLOCK, MIB
from vbasim._config.value_kinds import FILE
from vbasim._config.values import GUEST
from vbasim._machine.guest import workload_file
from vbasim._machine.guest.program import Program, built, own_path
from vbasim._machine.workloads import sample_stream, traces
from vbasim._machine.workloads.base import Workload
from vbasim._machine.workloads.traces import Request
from vbasim._results.record import Region
from vbasim._results.samples import Kind
from vbasim._results.timings import Timings
from vbasim_parameters.kinds import FLAG, SIZE
from vbasim_parameters.parameter import Parameter

_REPLAYER = "/bin/replayer"
_LIST = "/opt/requests"
# As in workloads/replayer.c.
_REQUEST = struct.Struct("<QQII")
_ACTIONS = ("read", "write", "sync", "datasync")
_NS_PER_US = 1000
_LATEST_US = 2**53
_TRANSFERS = ("read", "write")
_LONGEST_REQUEST = 2**25


class Replay(Workload):
    name = "replay"
    key = "workload.replay"
    keys = (
        Parameter(
            key,
            FILE,
            "",
            "A fio iolog, or blkparse's output, to replay in place of the load generator",
            hosts=GUEST,
        ),
        Parameter(
            "workload.paced",
            FLAG,
            "false",
            "With workload.replay, issue no request before its time in the trace",
            hosts=GUEST,
        ),
    )

    def _trace(self) -> list[Request]:
        path = Path(str(self.tenant[self.key]))
        return _laid_out(path, stamp(path))

    def _only(self, *actions: str) -> list[Request]:
        return [each for each in self._trace() if each.action in actions]

    def check(self) -> None:
        where, block = f"{self.key}: {self.tenant[self.key]}", self.tenant.number("ssd.block_size")
        transfers = self._only(*_TRANSFERS)
        for each in transfers:
            if not 0 < each.length <= _LONGEST_REQUEST or (each.offset | each.length) % block:
                raise InputError(
                    f"{where}: line {each.line} must be whole blocks of ssd.block_size={block}, "
                    f"and at most {SIZE.show(_LONGEST_REQUEST)}"
                )
        last = max(self._trace(), key=lambda each: each.microseconds)
        if last.microseconds > _LATEST_US:
            raise InputError(f"{where}: line {last.line} has a time that is centuries away")
        needed = max(each.offset + each.length for each in transfers)
        if needed > self.tenant.number("workload.file_size"):
            raise InputError(f"{where}: needs workload.file_size={-(-needed // MIB)}MiB or more")

    def _warm_up(self) -> Iterator[tuple[str, int, int]]:
        """Yield untimed requests that pay for what happens only once.

        The longest read and write, at the end of the file, give the process its queue and its
        buffers' translations. A read in each extent that the trace uses makes the extent known.
        """
        tenant = self.tenant
        blocks, extents = workload_file.blocks(tenant), workload_file.extents(tenant)
        block, size = tenant.number("ssd.block_size"), tenant.number("workload.file_size")
        for action in _TRANSFERS:
            if length := max((each.length for each in self._only(action)), default=0):
                yield from [(action, (size - length) // block * block, length)] * 2
        used = {
            ((offset // FS_BLOCK + 1) * extents - 1) // blocks
            for each in self._only(*_TRANSFERS)
            for offset in (each.offset, each.offset + each.length - 1)
        }
        for index in sorted(used):
            yield "read", index * blocks // extents * FS_BLOCK, block

    def _count(self) -> int | None:
        """In the background it repeats the trace until it is stopped."""
        return None if self.tenant["background"] else len(self._only(*_TRANSFERS))

    def _bytes_of(self, kind: Kind, count: int) -> int:
        lengths = [each.length for each in self._only(_TRANSFERS[kind])]
        return count // len(lengths) * sum(lengths) + sum(lengths[: count % len(lengths)])

    def program(self) -> Program:
        requests, untimed = self._only(*_ACTIONS), list(self._warm_up())
        packed = [_REQUEST.pack(0, *extent, _ACTIONS.index(action)) for action, *extent in untimed]
        scale = _NS_PER_US if self.tenant["workload.paced"] else 0
        for each in requests:
            due = max(0, each.microseconds - requests[0].microseconds) * scale
            length = each.length if each.action in _TRANSFERS else 0
            packed.append(_REQUEST.pack(due, each.offset, length, _ACTIONS.index(each.action)))
        place = own_path(self.tenant, _LIST)
        timed = self._count() or sample_stream.background_room(self.tenant)
        return Program(
            [_REPLAYER, workload_file.NAME, place, str(len(untimed)), str(timed)],
            {_REPLAYER: built("replayer"), place: b"".join(packed)},
            self_marks=True,
        )

    def most_written(self) -> int:
        written = sum(each.length + FS_BLOCK for each in self._only("write"))
        return min(written, self.tenant.number("workload.file_size"))

    def timings(self, region: Region) -> Timings:
        region.require_success("the replay")
        has_syncs = bool(self._only("sync", "datasync"))
        return dataclasses.replace(
            sample_stream.summarise(region, self.demand(), self._count(), self._bytes_of),
            has_other_commands=has_syncs or region.stats["driver.metadata_bytes"] > 0,
        )

    def cautions(self, has_breakdown: bool) -> Iterator[str]:
        if trims := len(self._only("trim")):
            yield f"trims: the trace's {trims} were left out, as a file cannot be trimmed"
        yield from super().cautions(has_breakdown)


@lru_cache(maxsize=4)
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
