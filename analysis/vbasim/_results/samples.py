# SPDX-License-Identifier: BSD-3-Clause
"""Exact figures of a file of 64-bit samples, in memory that does not grow with the file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WORD = 8

_CHUNK = 2**20
# Each pass over the file narrows the range that holds a quantile by this factor.
_BINS = 4096


@dataclass(frozen=True)
class Samples:
    """Some adjacent words of a file."""

    path: Path
    first: int
    count: int

    def part(self, first: int, count: int) -> Samples:
        return Samples(self.path, self.first + first, count)

    def chunks(self) -> Iterator[NDArray[np.int64]]:
        for done in range(0, self.count, _CHUNK):
            count = min(_CHUNK, self.count - done)
            yield np.fromfile(self.path, "<i8", count, offset=(self.first + done) * WORD)

    def total(self) -> int:
        return sum(int(chunk.sum()) for chunk in self.chunks())

    def quantiles(self, shares: Sequence[float]) -> list[int]:
        """Return the nearest-rank quantiles."""
        ranks = np.maximum(np.ceil(np.multiply(shares, self.count)), 1)[:, None]
        bounds = [(int(chunk.min()), int(chunk.max())) for chunk in self.chunks()]
        least = min(low for low, _ in bounds)
        width = max(high for _, high in bounds) - least + 1
        lows = np.full(len(shares), least)
        while width > 1:
            width = -(-width // _BINS)
            ends = lows[:, None] + width * np.arange(1, _BINS + 1)
            below = sum(np.searchsorted(np.sort(chunk), ends) for chunk in self.chunks())
            lows += width * (below < ranks).sum(axis=1)
        return [int(low) for low in lows]
