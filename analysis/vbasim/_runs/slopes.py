# SPDX-License-Identifier: BSD-3-Clause
"""How the mean latency rises with translation latency, in straight stretches.

A write hides a short translation behind its data, so the curve has a knee. Two points cannot show
that none lies between them. A stretch therefore has a slope only if it is flat, or if a point near
its middle lies on the line too.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, linear_regression, median

from vbasim._config.units import PS_PER_NS
from vbasim._runs.probes import Line, Probes
from vbasim._specs.question import DEFAULT_METRIC

Means = Mapping[float, float]  # by the translation's nanoseconds

# A program sees a completion up to a turn of its polling loop late. Longer runs vary more.
_NOISE_NS, _NOISE_OF_MEAN, _NOISE_OF_SPAN = 15, 0.002, 0.005
# A witness lies at least this share of the stretch from either end.
_MARGIN = 0.2
# A rise below this, per nanosecond of translation, counts as none.
_FLAT = 0.05
# A gap of less than this share of the whole curve is not looked into.
_SMALL = 0.1
_ROUNDS = 4


@dataclass(frozen=True)
class Stretch:
    start: float
    end: float
    slope: float
    intercept: float

    def is_flat(self) -> bool:
        return abs(self.slope) <= _FLAT


def _straight(xs: Sequence[float], means: Means) -> Stretch | None:
    span, ys = xs[-1] - xs[0], [means[x] for x in xs]
    noise = max(_NOISE_NS, _NOISE_OF_MEAN * ys[0], _NOISE_OF_SPAN * span)
    rise = ys[-1] - ys[0]
    if any(abs(means[x] - ys[0] - rise * (x - xs[0]) / span) > noise for x in xs):
        return None
    if abs(rise) <= min(noise, _FLAT * span):
        # Its last point may lie just past a knee.
        return Stretch(xs[0], xs[-1], 0, median(ys))
    has_witness = any(_MARGIN <= (x - xs[0]) / span <= 1 - _MARGIN for x in xs)
    return Stretch(xs[0], xs[-1], *linear_regression(xs, ys)) if has_witness else None


def _measured(means: Means) -> Iterator[Stretch]:
    xs, first = sorted(means), 0
    while first < len(xs) - 1:
        longest = (_straight(xs[first:end], means) for end in range(len(xs), first + 1, -1))
        stretch = next(filter(None, longest), None)
        first = xs.index(stretch.end) if stretch else first + 1
        yield from filter(None, [stretch])


def stretches(means: Means) -> list[Stretch]:
    """Two that have no point between them meet at their knee, if their lines cross there."""
    found = list(_measured(means))
    for index in range(1, len(found)):
        left, right = found[index - 1 : index + 1]
        if left.slope != right.slope and not any(left.end < x < right.start for x in means):
            knee = (right.intercept - left.intercept) / (left.slope - right.slope)
            if left.end - _NOISE_NS <= knee <= right.start + _NOISE_NS:
                found[index - 1 : index + 1] = replace(left, end=knee), replace(right, start=knee)
    return found


def wanted(means: Means) -> int | None:
    """Return the translation latency that would tell most about the rest of the curve."""
    found, xs = stretches(means), sorted(means)
    gaps = [
        (low, high)
        for low, high in itertools.pairwise(xs)
        if not any(each.start < high and low < each.end for each in found)
        and high - low > max(_SMALL * (xs[-1] - xs[0]), 2 * _NOISE_NS)
    ]
    if not gaps:
        return None
    low, high = max(gaps, key=lambda gap: gap[1] - gap[0])
    # Before a rise, look where the knee would be if the curve were flat until then.
    rising = [each for each in found if each.start == high and not each.is_flat()]
    knees = ((means[low] - each.intercept) / each.slope for each in rising)
    return round(next((x for x in knees if low + _NOISE_NS < x < high), (low + high) / 2))


@dataclass
class Curve:
    """A line of translation latencies. `values` has the line's own, and those of probes."""

    line: Line
    values: set[int] = field(default_factory=set)

    def means(self, probes: Probes) -> Means:
        each = ((ps, probes.figures(self.line.at(ps), DEFAULT_METRIC)) for ps in self.values)
        return {ps / PS_PER_NS: fmean(figures) for ps, figures in each if figures}


def search(curves: Sequence[Curve], probes: Probes) -> None:
    for _ in range(_ROUNDS):
        more = [(each, ns * PS_PER_NS) for each in curves if (ns := wanted(each.means(probes)))]
        probes.run(config for curve, ps in more for config in curve.line.at(ps))
        for curve, ps in more:
            curve.values.add(ps)
