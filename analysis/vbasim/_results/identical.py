# SPDX-License-Identifier: BSD-3-Clause
"""Says whether a result has been repeated to the last digit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

# These say how the figures were made.
_NO_FIGURES = ("format", "config", "auto_keys", "versions", "files", "notes", "host_seconds")


def differences(was: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """Return a line for each figure that differs. A later release may have further ones."""
    figures = {name: value for name, value in was.items() if name not in _NO_FIGURES}
    return list(_differences(figures, now, ""))


def _differences(was: Any, now: Any, name: str) -> Iterator[str]:
    if isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        was, now = dict(enumerate(was)), dict(enumerate(now))
    if isinstance(was, Mapping) and isinstance(now, Mapping):
        for part, value in was.items():
            yield from _differences(value, now.get(part), f"{name} {part}".strip())
    elif was != now and was is not None:
        yield f"{name}: was {_shown(was)}, and is {_shown(now)}"


def _shown(value: object) -> object:
    return f"{len(value)} figures" if isinstance(value, list | Mapping) else value
