# SPDX-License-Identifier: BSD-3-Clause
"""A point of a sweep, and the directory that keeps what came of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import _result
from ._config import Config
from ._files import write_json
from ._result import Result

FAILURE = "failure.json"


@dataclass(frozen=True)
class Point:
    """A point that has been tried."""

    config: Config
    status: str  # ok, failed or timeout
    result: Result | None = None
    error: str | None = None

    def mean(self) -> float:
        assert self.result is not None
        return self.result.latency_ns["mean"]


def label(config: Config, keys: Sequence[str] | None) -> str:
    """Name a point by those of the keys that apply to it, or else by all that were chosen."""
    keys = config.chosen() if keys is None else keys
    return " ".join(f"{key}={config.text(key)}" for key in keys if config.applies(key))


def place(config: Config) -> str:
    """Return a point's directory, within its sweep's."""
    return f"points/{config.digest()}"


def save_failure(point: Point, directory: Path) -> None:
    failure = {"format": _result.FORMAT, "status": point.status, "error": point.error}
    write_json(directory / FAILURE, failure)


def saved(config: Config, directory: Path) -> Point | None:
    """Return what a point's directory holds, if it has been tried."""
    if (directory / _result.FILE).exists():
        return Point(config, "ok", _result.read(directory / _result.FILE))
    if (directory / FAILURE).exists():
        return Point(config, **_result.read_versioned(directory / FAILURE))
    return None
