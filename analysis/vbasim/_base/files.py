# SPDX-License-Identifier: BSD-3-Clause
"""Files that several threads or processes may want at once."""

import fcntl
import hashlib
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from vbasim._base.errors import InputError, WriteError
from vbasim._base.places import cache_directory
from vbasim._base.writing import make_directory, writing

_POLL_SECONDS = 0.1


@contextmanager
def locked(path: Path, *, wait: bool = True, cancelled: Event | None = None) -> Iterator[None]:
    """Hold a lock file. If it is held, wait until `cancelled`, or raise BlockingIOError."""
    make_directory(path.parent)
    with writing(path):
        lock = path.open("a")
    with lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait and not cancelled else fcntl.LOCK_NB))
                break
            except BlockingIOError:
                if cancelled is None:
                    raise
                if cancelled.wait(_POLL_SECONDS):
                    raise CancelledError from None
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


def stamp(path: Path) -> tuple[int, ...]:
    """Return what changes whenever a file does."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_text(path: Path, most_bytes: int) -> str:
    """Read a file that a user wrote."""
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path}: is over the limit of {most_bytes} bytes")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: must be saved as UTF-8 text") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def cached(
    kind: str, key: str, fill: Callable[[Path], None], cancelled: Event | None = None
) -> Path:
    """Return a directory in the cache, which `fill` populates if it is not there yet."""
    entry = cache_directory() / kind / key
    with locked(entry.with_suffix(".lock"), cancelled=cancelled):
        if not entry.exists():
            make_whole(entry, fill)
    return entry


def make_whole(entry: Path, fill: Callable[[Path], object]) -> None:
    """Replace a directory, whose lock the caller holds, so that none sees it half filled."""
    partial = entry.with_suffix(".partial")
    for stale in (partial, entry):
        shutil.rmtree(stale, ignore_errors=True)
    make_directory(partial)
    try:
        fill(partial)
    except WriteError:
        shutil.rmtree(partial)
        raise
    partial.rename(entry)
