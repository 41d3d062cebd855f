# SPDX-License-Identifier: BSD-3-Clause
"""Exact figures of many latencies, in memory that does not grow with their number."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Chunk = NDArray[np.int64]

_WORD = 8
_HEADER_WORDS = 2
_VALUE_BITS, _JOB_BITS = 53, 8
_CHUNK = 2**19
# Each pass over the latencies narrows the range that holds a quantile by this factor.
_BINS = 4096


@dataclass(frozen=True)
class Latencies:
    """Picoseconds, which can be gone through many times. There is at least one."""

    chunks: Callable[[], Iterator[Chunk]]

    @staticmethod
    def counted(histogram: Mapping[int, int]) -> Latencies:
        return Latencies(
            lambda: (
                np.full(min(_CHUNK, count - done), ps)
                for ps, count in histogram.items()
                for done in range(0, count, _CHUNK)
            )
        )

    @staticmethod
    def joined(parts: Sequence[Latencies]) -> Latencies:
        return Latencies(lambda: chain.from_iterable(part.chunks() for part in parts))

    def quantiles(self, shares: Sequence[float]) -> list[int]:
        """Return the nearest-rank quantiles."""
        bounds = [(c.size, int(c.min()), int(c.max())) for c in self.chunks() if c.size]
        counts, minima, maxima = zip(*bounds, strict=True)
        ranks = np.maximum(np.ceil(np.multiply(shares, sum(counts))), 1)[:, None]
        width = max(maxima) - min(minima) + 1
        lows = np.full(len(shares), min(minima))
        while width > 1:
            width = -(-width // _BINS)
            ends = lows[:, None] + width * np.arange(1, _BINS + 1)
            below = sum(np.searchsorted(np.sort(chunk), ends) for chunk in self.chunks())
            lows += width * (below < ranks).sum(axis=1)
        return [int(low) for low in lows]


class Kind(IntEnum):
    """What a word of the stream holds."""

    READ = 0
    WRITE = 1
    END = 2
    WAIT = 3
    OFFSET = 4
    OPENED = 5
    CLOSED = 6
    COMMAND = 7


def _fields(words: NDArray[np.uint64]) -> tuple[Chunk, Chunk, Chunk]:
    kinds, jobs = np.divmod((words >> _VALUE_BITS).view(np.int64), 2**_JOB_BITS)
    return kinds, jobs, words.view(np.int64) & (2**_VALUE_BITS - 1)


def fields_of_stream(stream: bytes) -> tuple[Chunk, Chunk, Chunk]:
    """Return the kinds, the jobs and the values of all the words of a file."""
    return _fields(np.frombuffer(stream, "<u8", len(stream) // _WORD)[_HEADER_WORDS:])


@dataclass(frozen=True)
class SampleFile:
    """The stream that guest/abi/samples.h defines."""

    path: Path

    def header(self) -> list[int]:
        """Return the region's picoseconds and the clock's, or nothing if the file is too short."""
        if not self.path.exists() or self.path.stat().st_size < _HEADER_WORDS * _WORD:
            return []
        return list(map(int, np.fromfile(self.path, "<u8", _HEADER_WORDS)))

    def words(self) -> Iterator[tuple[Chunk, Chunk, Chunk]]:
        """Yield the kinds, the jobs and the values of a part of the words at a time."""
        for first in range(_HEADER_WORDS, self.path.stat().st_size // _WORD, _CHUNK):
            yield _fields(np.fromfile(self.path, "<u8", _CHUNK, offset=first * _WORD))

    def values(self, first: Kind, last: Kind | None = None) -> Iterator[Chunk]:
        """Yield the values of one kind, or of several adjacent ones."""
        bits = _VALUE_BITS + _JOB_BITS
        return self._between(first << bits, (last or first) - first + 1 << bits)

    def of_command(self, number: int) -> Iterator[Chunk]:
        """Yield the latencies of an enum vba_command."""
        return self._between((Kind.COMMAND << _JOB_BITS | number) << _VALUE_BITS, 2**_VALUE_BITS)

    def _between(self, low: int, span: int) -> Iterator[Chunk]:
        for start in range(_HEADER_WORDS, self.path.stat().st_size // _WORD, _CHUNK):
            words = np.fromfile(self.path, "<u8", _CHUNK, offset=start * _WORD)
            wanted = words - np.uint64(low) < span
            yield (words if wanted.all() else words[wanted]).view(np.int64) & (2**_VALUE_BITS - 1)
