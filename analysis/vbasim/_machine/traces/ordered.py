# SPDX-License-Identifier: BSD-3-Clause
"""A trace's requests in the order of their times, kept in the cache.

No step holds more than a part of them, so memory does not grow with the trace.
"""

from __future__ import annotations

import heapq
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vbasim._base.contents import contents
from vbasim._base.errors import InputError
from vbasim._base.files import cached, digest
from vbasim._base.writing import opened, write_json
from vbasim._machine.traces import formats
from vbasim._machine.traces.request import AFTER_FLUSH, STORED, Action, Request
from vbasim_parameters.kinds import SIZE

Rows = NDArray[Any]

_LARGEST_FILE = 2**34
_MOST_TARGETS = 100_000
# Sums of these stay within 64 bits.
_MOST_BYTES, _MOST_NS = 2**46, 2**61
_PART = 2**17
# While parts are merged, each has this many rows in memory.
_MERGED = 2**8


@dataclass(frozen=True)
class Trace:
    """Its requests lie in `folder`."""

    folder: Path
    caution: str
    # The first and the last byte that is read or written of each file or device, and the same
    # with the trims. A span of nothing is None.
    spans: dict[str, list[int] | None]
    spans_with_trims: dict[str, list[int] | None]
    empty: int  # reads, writes and trims of no bytes, which are left out

    def parts(self) -> Iterator[Rows]:
        return _parts(self.folder / "requests", _PART)


@cache
def code_digest() -> str:
    """Identify the code that fills the cache."""
    return digest(*sorted(Path(__file__).parent.rglob("*.py")))


def read(path: Path) -> Trace:
    """Read a trace in any format, unless the cache has it."""
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"is over the limit of {SIZE.show(_LARGEST_FILE)}")
    reader = formats.of(path)
    key = digest(code_digest(), *map(contents, reader.files()))
    folder = cached("traces", key, lambda entry: _store(reader.requests(), entry))
    return Trace(folder, reader.caution, **json.loads((folder / "summary").read_bytes()))


def actions(rows: Rows) -> Rows:
    """Return each request's action, whether or not a flush comes before it."""
    return np.asarray(rows["action"] % AFTER_FLUSH)


def _parts(file: Path, size: int, first: int = 0, end: int | None = None) -> Iterator[Rows]:
    end = min(end or 2**63, file.stat().st_size // STORED.itemsize)
    for start in range(first, end, size):
        yield np.fromfile(file, STORED, min(size, end - start), offset=start * STORED.itemsize)


def _packed(rows: Iterable[tuple[int, ...]]) -> Iterator[Rows]:
    rows = iter(rows)
    while len(part := np.fromiter(islice(rows, _PART), STORED)):
        yield part


def _numbered(requests: Iterable[Request], targets: dict[str, int]) -> Iterator[tuple[int, ...]]:
    origin = None
    for line, ns, target, action, offset, length in requests:
        origin = ns if origin is None else origin
        if not (0 <= offset < _MOST_BYTES and 0 <= length < _MOST_BYTES):
            raise InputError(f"line {line} has an offset or a length that no drive could have")
        if abs(ns - origin) > _MOST_NS:
            raise InputError(f"line {line} has a time that is decades from the first")
        if (number := targets.setdefault(target, len(targets))) == _MOST_TARGETS:
            raise InputError(f"has more than the limit of {_MOST_TARGETS} files or devices")
        yield ns - origin, line, offset, length, number, action


def _store(requests: Iterable[Request], entry: Path) -> None:
    targets: dict[str, int] = {}
    bounds = np.full((2, 2, _MOST_TARGETS), _MOST_BYTES)
    ends, empty, is_in_order, latest = [0], 0, True, -_MOST_NS
    with opened(entry / "requests") as file:
        for part in _packed(_numbered(requests, targets)):
            is_empty = (part["length"] == 0) & (actions(part) <= Action.TRIM)
            empty += int(is_empty.sum())
            if not len(rows := part[~is_empty]):
                continue
            rows = rows[np.argsort(rows["ns"], kind="stable")]
            is_in_order, latest = is_in_order and rows["ns"][0] >= latest, rows["ns"][-1]
            for (lows, highs), last in zip(bounds, (Action.FUA_WRITE, Action.TRIM), strict=True):
                own = rows[actions(rows) <= last]
                np.minimum.at(lows, own["target"], own["offset"])
                np.minimum.at(highs, own["target"], -own["offset"] - own["length"])
            file.write(rows.tobytes())
            ends.append(ends[-1] + len(rows))
    spans, with_trims = (
        {
            name: [int(low), -int(high)] if high < 0 else None
            for name, low, high in zip(targets, *each, strict=False)
        }
        for each in bounds
    )
    if not any(spans.values()):
        raise InputError("has no reads or writes")
    if not is_in_order:
        _merge(entry / "requests", ends)
    write_json(entry / "summary", {"spans": spans, "spans_with_trims": with_trims, "empty": empty})


def _merge(file: Path, ends: list[int]) -> None:
    """Join the file's parts, each of which is in order. Equal times keep their lines' order."""

    def rows_of(index: int) -> Iterator[tuple[int, ...]]:
        for rows in _parts(file, _MERGED, ends[index], ends[index + 1]):
            yield from rows.tolist()

    with opened(merged := file.with_name("merged")) as out:
        for part in _packed(heapq.merge(*map(rows_of, range(len(ends) - 1)))):
            out.write(part.tobytes())
    merged.replace(file)
