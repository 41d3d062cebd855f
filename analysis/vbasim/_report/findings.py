# SPDX-License-Identifier: BSD-3-Clause
"""What a sweep of translation latency shows: the slope, and where the kernel catches up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import linear_regression
from typing import Any

from vbasim._config.config import Config
from vbasim._config.keys import PARAMETERS
from vbasim._config.units import PS_PER_NS
from vbasim._config.values import TRANSLATION_LATENCY
from vbasim._results.metrics import translation_ns
from vbasim._results.point_folder import Point, label

_MOST_PROBES = 4
# A probe this close to the kernel's latency, as a share of it, ends the search.
_CLOSE = 0.002
# A rise below this, per nanosecond of translation, counts as none.
_FLAT = 0.05
_LONGEST_NS = PARAMETERS[TRANSLATION_LATENCY].bounds()[1] // PS_PER_NS


@dataclass
class Curve:
    """Points that differ only in translation latency, and the sync point beside them."""

    label: str
    config: Config
    pinned: dict[float, float] = field(default_factory=dict)  # translation ns: mean ns
    probes: dict[float, float] = field(default_factory=dict)  # likewise, run by the search
    modelled: Point | None = None
    sync: float | None = None

    def crossover(self) -> float | None:
        """Return the measured translation latency at which the paths are level."""
        if self.sync is None or not self.pinned:
            return None
        sync = self.sync
        x, y = min((self.pinned | self.probes).items(), key=lambda item: abs(item[1] - sync))
        return x if abs(y - sync) <= _CLOSE * sync else None

    def next_probe(self) -> int | None:
        """Return the translation latency to try next, if the search goes on."""
        if self.sync is None or len(self.pinned) < 2 or self.crossover() is not None:
            return None
        known = self.pinned | self.probes
        ahead = [x for x, y in known.items() if y < self.sync]
        if not ahead:
            return None
        low = max(ahead)
        high = min((x for x in known if x > low), default=None)
        # Until the kernel has been seen to win, assume that no delay is hidden.
        slope = 1 if high is None else (known[high] - known[low]) / (high - low)
        guess = min(round(low + (self.sync - known[low]) / slope), _LONGEST_NS)
        return None if guess in known else guess


def other_keys(varied: Sequence[str]) -> list[str]:
    """Return the varied keys that tell one curve from another."""
    return [key for key in varied if key not in ("path", TRANSLATION_LATENCY)]


def curves(points: Sequence[Point], varied: Sequence[str]) -> list[Curve]:
    """Group the points of a sweep that varies translation latency."""
    if TRANSLATION_LATENCY not in varied:
        return []
    others = other_keys(varied)
    finished = [point for point in points if point.result]
    means = {point.config.digest(): point.mean() for point in finished}
    found: dict[str, Curve] = {}
    for point in finished:
        config = point.config
        if config["path"] != "bypassd":
            continue
        name = label(config, others)
        curve = found.setdefault(name, Curve(name, config))
        curve.sync = means.get(config.replace({"path": "sync"}).effective().digest())
        if isinstance(pinned := config[TRANSLATION_LATENCY], str):
            curve.modelled = point
        else:
            curve.pinned[pinned / PS_PER_NS] = point.mean()
    return list(found.values())


def search(found: Sequence[Curve], run: Callable[[list[Config]], list[Point]]) -> None:
    """Run further points until each curve has been seen to meet its sync point."""
    for _ in range(_MOST_PROBES):
        wanted = [(curve, ns) for curve in found if (ns := curve.next_probe()) is not None]
        if not wanted:
            return
        configs = [c.config.replace({TRANSLATION_LATENCY: ns * PS_PER_NS}) for c, ns in wanted]
        for (curve, ns), point in zip(wanted, run(configs), strict=True):
            if point.result:
                curve.probes[ns] = point.mean()


def summarise(curve: Curve) -> dict[str, Any]:
    """Return a curve's findings as sweep.json holds them. Unknown ones are None."""
    xs, ys = zip(*sorted(curve.pinned.items()), strict=True) if curve.pinned else ((), ())
    hidden = None
    for x, y in zip(xs[1:], ys[1:], strict=True):
        if abs(y - ys[0]) > _FLAT * (x - xs[0]):
            break
        hidden = x
    return {
        "label": curve.label,
        "slope": round(linear_regression(xs, ys).slope, 4) if len(xs) > 1 else None,
        "flat_up_to_ns": hidden,
        "modelled_translation_ns": modelled_round_trip(curve),
        "sync_mean_ns": curve.sync,
        "crossover_ns": curve.crossover(),
        "probes": [{"translation_ns": x, "mean_ns": y} for x, y in curve.probes.items()],
    }


def modelled_round_trip(curve: Curve) -> float | None:
    """Return the mean time that the modelled translation took, hidden or not."""
    if curve.modelled is None or curve.modelled.result is None:
        return None
    return round(translation_ns(curve.modelled.result) or 0, 1)


def describe(finding: dict[str, Any]) -> str:
    """Put a curve's findings into words."""
    parts = []
    if finding["flat_up_to_ns"] is not None:
        parts.append(f"latency is flat up to {finding['flat_up_to_ns']:,.0f} ns of translation")
    elif finding["slope"] is not None:
        parts.append(f"latency rises {finding['slope']:.2f} ns per ns of translation")
    if finding["modelled_translation_ns"] is not None:
        parts.append(f"the modelled walk takes {finding['modelled_translation_ns']:,.0f} ns")
    if finding["crossover_ns"] is not None:
        parts.append(f"bypassd stops beating sync at {finding['crossover_ns']:,.0f} ns")
    elif finding["sync_mean_ns"] is not None and finding["slope"] is not None:
        parts.append("no translation latency was found at which bypassd and sync are level")
    return f"{finding['label'] or 'bypassd'}: {'; '.join(parts) or 'one point shows no trend'}."
