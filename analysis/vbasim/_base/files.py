# SPDX-License-Identifier: BSD-3-Clause
"""Locks, digests and the cache, for files that several threads or processes share."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event

import filelock

from vbasim._base.errors import InputError, WriteError
from vbasim._base.places import cache_directory
from vbasim._base.writing import make_directory, writing


@contextmanager
def locked(path: Path, *, wait: bool = True, cancelled: Event | None = None) -> Iterator[None]:
    """Hold a lock file, against other threads and other processes.

    If another holds it, raise BlockingIOError without `wait`. Otherwise wait, and raise
    CancelledError once `cancelled` is set. The lock ends with its process, however that ends.
    A file that is already at `path` keeps its contents, and a symbolic link there is refused.
    """
    make_directory(path.parent)
    # A soft lock is a file's mere presence, and so would outlive a process that is killed.
    lock = filelock.FileLock(path, fallback_to_soft=False, preserve_lock_file=True)
    with writing(path), suppress(filelock.Timeout):
        lock.acquire(blocking=wait, cancel_check=cancelled.is_set if cancelled else None)
    if not lock.is_locked:
        raise CancelledError if wait else BlockingIOError(f"{path} is locked")
    try:
        yield
    finally:
        lock.release()


def digest(*parts: object) -> str:
    """Return a short hash of some values. For a Path, the hash covers the file's contents."""
    whole = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            with part.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        else:
            whole.update(hashlib.sha256(repr(part).encode()).digest())
    return whole.hexdigest()[:16]


def stamp(path: Path) -> tuple[int, ...]:
    """Return a file's inode, size and times, of which one changes whenever the file does."""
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
    """Fill a directory under another name, and then rename it. The caller holds its lock."""
    partial = entry.with_suffix(".partial")
    for stale in (partial, entry):
        shutil.rmtree(stale, ignore_errors=True)
    make_directory(partial)
    try:
        fill(partial)
    except (InputError, WriteError):
        shutil.rmtree(partial)
        raise
    partial.rename(entry)
