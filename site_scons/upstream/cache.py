# SPDX-License-Identifier: BSD-3-Clause
"""Cache entries that several checkouts and processes can share."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

JOBS = f"-j{len(os.sched_getaffinity(0))}"


class RecipeError(Exception):
    """A source could not be had, or a command of a recipe failed."""


def key(*parts: str | Path) -> str:
    """Return a short digest of strings and of files' contents."""
    digest = hashlib.sha256()
    for part in parts:
        data = part.read_bytes() if isinstance(part, Path) else part.encode()
        digest.update(hashlib.sha256(data).digest())
    return digest.hexdigest()[:12]


def locked(entry: Path) -> AbstractContextManager[object]:
    """Return the lock that keeps other processes out of a cache entry."""
    # A build with nothing to do takes no lock, and is quicker without this import.
    from filelock import FileLock  # noqa: PLC0415

    return FileLock(f"{entry}.lock")


def ensure(entry: Path, what: str, fill: Callable[[Path], None]) -> Path:
    """Have `fill` populate the directory `entry`, unless it has finished doing so before."""
    done = entry / ".complete"
    with locked(entry):
        if not done.exists():
            print(f"vbasim: {what} (once)", file=sys.stderr, flush=True)
            shutil.rmtree(entry, ignore_errors=True)
            entry.mkdir()
            fill(entry)
            done.touch()
    return entry


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    """Run a command quietly and return its output; a failure shows the end of it."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words,
            cwd=cwd,
            env={**os.environ, "LC_ALL": "C", **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
    except FileNotFoundError as error:
        raise RecipeError(f"{words[0]} is not installed; see `vbasim doctor`") from error
    if done.returncode:
        tail = "\n".join(done.stdout.splitlines()[-40:])
        raise RecipeError(f"`{' '.join(words)}` failed in {cwd}:\n{tail}")
    return done.stdout
