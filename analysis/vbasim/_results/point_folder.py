# SPDX-License-Identifier: BSD-3-Clause
"""A point of a sweep, and the directory that keeps what came of it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vbasim._base.errors import InputError
from vbasim._base.writing import as_json, write_bytes, write_json
from vbasim._config.config import Config
from vbasim._results import layout, result_file
from vbasim._results.result_file import Result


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
    return f"{layout.POINTS}/{config.digest()}"


def files(directory: Path) -> list[str]:
    """Return the files that go with a point's result. A job can be large, and is left out."""
    names = (layout.TRACE, *layout.raw_files())
    return [name for name in names if name != f"{layout.RAW}/job" and (directory / name).is_file()]


def _checksum(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def save(result: Result, directory: Path, key: str) -> None:
    """Write a result, under a seal with the key of what was measured and each file's checksum."""
    data = as_json(result_file.to_json(result))
    checksums = {name: _checksum(directory / name) for name in files(directory)}
    checksums[layout.RESULT] = hashlib.sha256(data).hexdigest()
    write_json(directory / layout.SEAL, {"format": 1, "key": key, "files": checksums})
    write_bytes(directory / layout.RESULT, data)


def sound_result(directory: Path, key: str, *, needs_raw: bool = False) -> Result | None:
    """Return a point's result, unless it is absent, damaged or sealed with another key.

    Users may delete raw/ to save room, and that counts as damage only with `needs_raw`.
    """
    try:
        seal = json.loads((directory / layout.SEAL).read_bytes())
        sound = seal["key"] == key and all(
            _checksum(directory / name) == checksum
            for name, checksum in seal["files"].items()
            if needs_raw or not name.startswith(layout.RAW) or (directory / name).exists()
        )
        return result_file.read(directory / layout.RESULT) if sound else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def save_failure(point: Point, directory: Path) -> None:
    failure = {"format": result_file.FORMAT, "status": point.status, "error": point.error}
    write_json(directory / layout.FAILURE, failure)


def saved(config: Config, directory: Path, key: str) -> Point | None:
    """Return what a point's directory holds, if it has been tried."""
    if result := sound_result(directory, key):
        return Point(config, "ok", result)
    try:
        return Point(config, **result_file.read_versioned(directory / layout.FAILURE))
    except InputError:
        return None
