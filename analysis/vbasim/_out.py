# SPDX-License-Identifier: BSD-3-Clause
"""Output directories: resumed if they hold the same work, and never overwritten unasked."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ._errors import InputError
from ._files import locked

OutPath = str | os.PathLike[str]

_IDENTITY = ".identity"
_LOCK = ".lock"
# All that vbasim ever writes into one. Nothing else there is touched.
_OURS = (
    "result.json",
    "raw",
    "sweep.json",
    "results.csv",
    "report.html",
    *(f"{plot}.{kind}" for plot in ("latency", "parts", "timeline") for kind in ("png", "pdf")),
    "timeline.csv",
    "seeds.csv",
    *(f"validation.{kind}" for kind in ("json", "csv", "md")),
    "trace.json",
    "report-plots",
    "slurm-logs",
    "points",
    "machine.json",
    "job",
    "occupied",
)
# Those that a run which failed leaves behind too.
_WORKING = ("raw", "points", "job", "occupied", "slurm-logs")


@contextmanager
def claim(out: OutPath | None, identity: str, *, force: bool) -> Iterator[Path]:
    """Hold `out` for the work that `identity` names, or else a temporary directory."""
    with ExitStack() as stack:
        if out is None:
            out = stack.enter_context(tempfile.TemporaryDirectory(prefix="vbasim-"))
        directory = Path(out).absolute()
        try:
            stack.enter_context(locked(directory / _LOCK, wait=False))
        except BlockingIOError:
            raise InputError(f"{out} is in use by another run") from None
        except OSError as error:
            raise InputError(f"{out} cannot be the output directory: {error.strerror}") from None

        marker = directory / _IDENTITY
        present = [directory / name for name in _OURS if (directory / name).exists()]
        same = marker.exists() and marker.read_text() == identity
        finished = any(path.name not in _WORKING for path in present) or any(
            directory.glob("points/*/result.json")
        )
        worth_keeping = finished or not marker.exists()
        if present and worth_keeping and not same and not force:
            raise InputError(
                f"{out} holds other results, or ones from another build; "
                "choose another --out, or replace them with --force"
            )
        for path in present if force or not same else ():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        marker.write_text(identity)
        yield directory
