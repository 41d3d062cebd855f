# SPDX-License-Identifier: BSD-3-Clause
"""Where a gap between two figures closes, from the few values of a key at which it is known.

The gap need be neither straight nor smooth. So a crossing counts only where a measured gap is
level and a line through two others agrees, or where no room is left between a lead and its end.
Two paths that meet the same limit stay level from there on. A line that overshoots would seem to
agree, so the line counts only once the gap is known to change sides.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

# Two figures that differ by no more than this share are level.
LEVEL = 0.002
# Two values of the key that differ by no more than this share are as good as one.
_NARROW = 0.005
# Between values that differ by more than this factor, the middle is the geometric one.
_WIDE = 16


@dataclass(frozen=True)
class Gap:
    """One figure less another, at one value of the key."""

    x: int
    size: float
    tolerance: float

    def side(self) -> int:
        return 0 if abs(self.size) <= self.tolerance else 1 if self.size > 0 else -1


def slope(one: Gap, other: Gap) -> float:
    return (other.size - one.size) / (other.x - one.x)


class Gaps:
    """`low` is the last gap on the side of the first that has one, and `high` the next.

    `must_cross` says that the gap cannot stay level once it has closed.
    """

    def __init__(self, known: Mapping[int, Gap], *, must_cross: bool) -> None:
        self.all = [known[x] for x in sorted(known)]
        clear = [gap for gap in self.all if gap.side()]
        self.side = clear[0].side() if clear else 0
        pairs = itertools.pairwise(self.all)
        ends = (pair for pair in pairs if pair[0].side() == self.side != pair[1].side())
        self.low: Gap | None = None
        self.high: Gap | None = None
        if self.side and (first := next(ends, None)):
            self.low, self.high = first
        self.crosses = must_cross or any(gap.side() != self.side for gap in clear)

    def ends(self) -> tuple[Gap | None, Gap | None]:
        return (self.all[0], self.all[-1]) if self.all else (None, None)

    def _neighbours(self) -> Iterator[tuple[Gap, Gap]]:
        assert self.high is not None
        before = [gap for gap in self.all if gap.side() and gap.x < self.high.x][-2:]
        after = [gap for gap in self.all if gap.side() and gap.x > self.high.x][:2]
        return itertools.pairwise([*before, *after])

    def confirmed_slope(self) -> float | None:
        """Return the slope at `high`, if the gap is level there and lay straight on the way."""
        if self.high is None or self.high.side() or not self.crosses:
            return None
        for one, other in self._neighbours():
            expected = one.size + slope(one, other) * (self.high.x - one.x)
            if abs(expected) <= 2 * self.high.tolerance and one.size != other.size:
                return slope(one, other)
        return None

    def is_narrow(self) -> bool:
        return bool(self.low and self.high and self.high.x - self.low.x <= _NARROW * self.high.x)

    def inside(self, attempt: int) -> float:
        """Return where to look between `low` and `high`. A line alone can be slow at a knee."""
        low, high = self.low, self.high
        assert low is not None
        assert high is not None
        if high.side() and attempt % 3 != 2:
            return low.x - low.size / slope(low, high)
        return math.sqrt(low.x * high.x) if 0 < low.x * _WIDE < high.x else (low.x + high.x) / 2

    def beyond(self) -> Iterator[tuple[Gap, int, float | None]]:
        """Yield each end at which the gap does not widen, its direction, and where it would close.

        The last is None if the gap is flat or already level there.
        """
        for direction in (1, -1) if len(self.all) > 1 else ():
            end, inner = self.all[::-direction][:2]
            narrowing = abs(inner.size) - abs(end.size)
            if narrowing > end.tolerance and end.side():
                yield end, direction, end.x - end.size / slope(inner, end)
            elif narrowing >= -end.tolerance:
                yield end, direction, None
