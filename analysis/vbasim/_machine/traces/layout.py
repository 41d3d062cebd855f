# SPDX-License-Identifier: BSD-3-Clause
"""Lays a trace's requests into the workload's file, as workloads/replay/list.h reads them."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from vbasim._base.errors import InputError
from vbasim._base.files import cached, digest
from vbasim._base.writing import opened, write_bytes, write_json
from vbasim._config.units import FS_BLOCK, MIB, NS_PER_SECOND
from vbasim._machine.traces.ordered import Rows, Trace, actions, code_digest
from vbasim._machine.traces.request import SECTOR, Action
from vbasim_parameters.kinds import SIZE

# No host has more cores.
_LONGEST_BURST = 32

_LISTED = np.dtype([("due_ns", "<u8"), ("sector", "<u4"), ("action_and_sectors", "<u4")])
_ACTION_BITS = 4
_LONGEST_REQUEST = 2**25
_LONGEST_TRIM = 2**36
_MOST_DAYS = 30


@dataclass(frozen=True)
class Shape:
    """All that decides where and when the requests go."""

    file_bytes: int
    extents: int
    block: int
    wraps: bool
    time_scale: float  # 0 if the replay is not paced


@dataclass
class Layout:
    """Totals of the requests as the guest will make them."""

    folder: Path
    requests: int = 0
    transfers: int = 0  # the reads and writes among them
    last_ns: int = 0
    wrapped: int = 0
    # These two are of the reads, and of the writes.
    bytes: list[int] = field(default_factory=lambda: [0, 0])
    longest: list[int] = field(default_factory=lambda: [0, 0])
    writes: int = 0
    # The shortest time in which two requests arrive, then three, and so on.
    bursts_ns: list[int] = field(default_factory=list)

    @property
    def listed(self) -> Path:
        return self.folder / "list"

    @property
    def extent_offsets(self) -> Path:
        """Return the file that has an offset in each extent that the trace uses."""
        return self.folder / "offsets"


def of(trace: Trace, shape: Shape) -> Layout:
    """Lay a trace out, unless the cache has that, or raise InputError."""
    key = digest(code_digest(), trace.folder.name, shape)
    folder = cached("traces", key, lambda entry: _store(trace, shape, entry))
    return Layout(folder, **json.loads((folder / "summary").read_bytes()))


def _shifts(trace: Trace, shape: Shape) -> Rows:
    """Put the used part of each of the trace's files or devices after that of the one before.

    A trim of unused space, such as fstrim makes, is no reason to need a larger file.
    """
    for spans in (trace.spans_with_trims, trace.spans):
        shifts, end = [], 0
        for low, high in (span or (0, 0) for span in spans.values()):
            start = -(-end // FS_BLOCK) * FS_BLOCK
            shifts.append(start - low // FS_BLOCK * FS_BLOCK)
            end = high + shifts[-1] if high else end
        if end <= shape.file_bytes:
            break
    if end > shape.file_bytes and not shape.wraps:
        raise InputError(
            f"needs workload.file_size={-(-end // MIB)}MiB or more, or workload.wrap=true"
        )
    return np.array(shifts)


def _refuse(rows: Rows, reason: str) -> None:
    if len(rows):
        raise InputError(f"line {rows['line'].min()} {reason}")


def _check(rows: Rows, due_ns: Rows, shape: Shape) -> None:
    kinds = actions(rows)
    is_partial = (rows["offset"] | rows["length"]) % shape.block != 0
    is_long = (kinds < Action.TRIM) & (rows["length"] > _LONGEST_REQUEST)
    _refuse(
        rows[(kinds <= Action.TRIM) & is_partial | is_long],
        f"must be whole blocks of ssd.block_size={shape.block}, "
        f"and at most {SIZE.show(_LONGEST_REQUEST)}",
    )
    _refuse(
        rows[(kinds < Action.TRIM) & (rows["length"] > shape.file_bytes)],
        "is longer than workload.file_size",
    )
    _refuse(
        rows[due_ns > _MOST_DAYS * 86400 * NS_PER_SECOND],
        f"is more than {_MOST_DAYS} days after the first; workload.time_scale shortens a trace",
    )


def _store(trace: Trace, shape: Shape, entry: Path) -> None:
    shifts, layout = _shifts(trace, shape), Layout(entry)
    size, blocks = shape.file_bytes // shape.block * shape.block, -(-shape.file_bytes // FS_BLOCK)
    is_used = np.zeros(shape.extents, bool)
    origin, recent = next(trace.parts())["ns"][0], np.zeros(0, np.int64)
    with opened(layout.listed) as file:
        for rows in trace.parts():
            due_ns = np.rint((rows["ns"] - origin) * shape.time_scale)
            _check(rows, due_ns, shape)
            has_extent = actions(rows) <= Action.TRIM
            lengths = np.minimum(rows["length"], min(size, _LONGEST_TRIM)) * has_extent
            shifted = rows["offset"] + shifts[rows["target"]]
            # A request that would cross the end of the file ends there.
            offsets = np.minimum(shifted % size, size - lengths) * has_extent
            layout.wrapped += int((has_extent & (offsets != shifted)).sum())
            for place in (offsets[has_extent], (offsets + lengths - 1)[has_extent]):
                is_used[((place // FS_BLOCK + 1) * shape.extents - 1) // blocks] = True

            listed = np.zeros(len(rows), _LISTED)
            listed["due_ns"], listed["sector"] = due_ns, offsets // SECTOR
            listed["action_and_sectors"] = lengths // SECTOR << _ACTION_BITS | rows["action"]
            file.write(listed.tobytes())
            recent = np.concatenate([recent[-_LONGEST_BURST:], due_ns.astype(np.int64)])
            _count(layout, actions(rows), lengths, recent)
    starts = np.flatnonzero(is_used) * blocks // shape.extents * FS_BLOCK
    write_bytes(layout.extent_offsets, starts.astype("<u8").tobytes())
    write_json(entry / "summary", {k: v for k, v in asdict(layout).items() if k != "folder"})


def _count(layout: Layout, kinds: Rows, lengths: Rows, due_ns: Rows) -> None:
    is_write = (kinds == Action.WRITE) | (kinds == Action.FUA_WRITE)
    layout.requests += len(kinds)
    layout.transfers += int((kinds < Action.TRIM).sum())
    layout.writes += int(is_write.sum())
    layout.last_ns = int(due_ns[-1])
    for index, own in enumerate((lengths[kinds == Action.READ], lengths[is_write])):
        layout.bytes[index] += int(own.sum())
        layout.longest[index] = max(layout.longest[index], int(own.max(initial=0)))
    for apart in range(1, min(_LONGEST_BURST, len(due_ns))):
        least = int((due_ns[apart:] - due_ns[:-apart]).min())
        layout.bursts_ns[apart - 1 : apart] = [min([least, *layout.bursts_ns[apart - 1 : apart]])]
