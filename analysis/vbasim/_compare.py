# SPDX-License-Identifier: BSD-3-Clause
"""Says what has moved between a baseline's result and today's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

Saved = Mapping[str, Any]

# With another guest: what software can move, and what it moves only through caches and queues.
_SOFTWARE_SHARE = 0.03
_DRIVE_SHARE = 0.01
_LEAST_NS = 5
_SOFTWARE_STAGES = ("software", "copy")
_MOST_STATISTICS = 8


def is_exact(was: Saved, now: Saved) -> bool:
    """Say whether the two had the same guest, or none, and so must agree to the last digit."""
    return all(was["versions"].get(name) == now["versions"].get(name) for name in ("guest", "put"))


def differences(was: Saved, now: Saved) -> list[str]:
    """Return a line for each figure that has moved further than it may."""
    exact = is_exact(was, now)
    lines = []
    for name, old, new, allowed in _figures(was, now):
        if exact and old != new:
            lines.append(_moved(name, old, new))
        elif not exact and allowed is not None and _exceeds(old, new, allowed):
            lines.append(f"{_moved(name, old, new)}, where ±{allowed:,.1f} is allowed")
    if exact:
        # A later release may count more things.
        moved = [name for name, old in was["stats"].items() if now["stats"].get(name, old) != old]
        shown = moved[:_MOST_STATISTICS]
        lines += [_moved(name, was["stats"][name], now["stats"][name]) for name in shown]
        lines += [f"and {len(moved) - len(shown)} more statistics"] if shown != moved else []
    return lines


def causes(was: Saved, now: Saved) -> list[str]:
    """Return the settings and the parts of the build that are not as they were."""
    changed = [
        f"{key} was {old}, and is {now['config'][key]}"
        for key, old in was["config"].items()
        if now["config"].get(key, old) != old and not isinstance(old, str)
    ]
    rebuilt = [name for name, old in was["versions"].items() if now["versions"].get(name) != old]
    return changed + ([f"other versions of: {', '.join(rebuilt)}"] if rebuilt else [])


def _figures(was: Saved, now: Saved) -> Iterator[tuple[str, Any, Any, float | None]]:
    """Yield each figure's name, its two values, and its tolerance if it has one."""
    for name, old in was["latency_ns"].items():
        # One tick of the timer in another place changes a tail altogether.
        allowed = _SOFTWARE_SHARE * old if name in ("mean", "p50") else None
        yield f"{name} latency, ns", old, now["latency_ns"].get(name), allowed
    old_stages, new_stages = was["breakdown_ns"] or {}, now["breakdown_ns"] or {}
    for stage in old_stages | new_stages:
        old = old_stages.get(stage)
        if stage in _SOFTWARE_STAGES:
            allowed = _SOFTWARE_SHARE * was["latency_ns"]["mean"]
        else:
            allowed = max(_DRIVE_SHARE * (old or 0), _LEAST_NS)
        yield f"stage {stage}, ns", old, new_stages.get(stage), allowed
    yield "requests", was["ios"], now["ios"], 0
    yield "IOPS", was["iops"], now["iops"], None


def _exceeds(old: float | None, new: float | None, allowed: float) -> bool:
    return old is None or new is None or abs(new - old) > allowed


def _moved(name: str, old: float | None, new: float | None) -> str:
    if old is None or new is None:
        return f"{name}: was {old}, and is {new}"
    return f"{name}: {old:,} -> {new:,} ({round(new - old, 3):+,})"
