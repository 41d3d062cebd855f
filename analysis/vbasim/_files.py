# SPDX-License-Identifier: BSD-3-Clause
"""Files that several threads or processes may want at once."""

import fcntl
import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ._places import cache_directory


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a lock file. Without `wait`, raise BlockingIOError if it is held."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


def digest(*parts: object) -> str:
    """Identify values, and the contents of those that are paths."""
    whole = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            with part.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        else:
            whole.update(hashlib.sha256(repr(part).encode()).digest())
    return whole.hexdigest()[:16]


def cached(kind: str, key: str, fill: Callable[[Path], None]) -> Path:
    """Return a directory in the cache, which `fill` populates if it is not there yet."""
    entry = cache_directory() / kind / key
    with locked(entry.with_suffix(".lock")):
        if not entry.exists():
            partial = entry.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(entry)
    return entry


def write_json(path: Path, value: object) -> None:
    """Replace a file in one step, so that a reader never sees half of it."""
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")
    partial.replace(path)
