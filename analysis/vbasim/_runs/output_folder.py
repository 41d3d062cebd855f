# SPDX-License-Identifier: BSD-3-Clause
"""Output directories: resumed if they hold the same work, and never overwritten unasked.

A directory has a record of the files that vbasim wrote there, and no other is ever removed.
"""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from vbasim._base.errors import InputError, WriteError
from vbasim._base.files import locked
from vbasim._base.writing import copy, is_plain, make_directory, remove_plain, write_json, writing
from vbasim._results import layout
from vbasim._runs import unrecorded

OutPath = str | os.PathLike[str]

_RECORD = ".vbasim.json"
_FORMAT = 1
# A run that failed leaves these too.
_WORKING = (layout.RAW, layout.POINTS, "job", "occupied", "slurm-logs", "report-plots")


class Folder:
    """A directory that one command holds. An entry of its record is a file or a directory."""

    def __init__(self, path: Path, *, force: bool) -> None:
        self.path = path
        self._force = force
        try:
            record = json.loads((path / _RECORD).read_bytes())
            self._identity, entries = record["identity"], record["entries"]
            self._ours = {e for e in entries if not Path(e).anchor and ".." not in Path(e).parts}
        except (OSError, ValueError, LookupError, TypeError):
            self._identity, self._ours = None, unrecorded.entries(path)

    def begin(self, identity: str, names: Sequence[str]) -> None:
        """Take the directory for some work, which writes at least `names`."""
        same = self._identity == identity
        if not (same or self._force) and self._has_results():
            raise InputError(
                f"{self.path} holds other results, or ones from another build; "
                "choose another --out, or replace them with --force"
            )
        self._refuse_others(names)
        if self._force or not same:
            self.remove(self._ours)
        self._identity = identity
        self.save()

    def _has_results(self) -> bool:
        return any(
            (self.path / name / layout.RESULT).exists()
            or (Path(name).parts[0] not in _WORKING and (self.path / name).exists())
            for name in self._ours
        )

    def _refuse_others(self, names: Iterable[str]) -> None:
        for name in names:
            path = self.path / name
            if path.parent.exists() and not path.parent.is_dir():
                path = path.parent
            elif name in self._ours or _is_point(name) or not _holds_data(path):
                continue
            elif path.is_symlink() and path.is_file():
                if self._force:
                    continue
                raise InputError(f"{path} leads to a file with data; --force writes over that")
            raise InputError(f"{path} is not vbasim's; move it, or choose another --out")

    def reserve(self, names: Sequence[str]) -> None:
        """Record files, or points' directories, that are about to be written."""
        self._refuse_others(names)
        parents = {str(Path(name).parent) for name in names}
        new = {parent for parent in parents if not (self.path / parent).exists()}
        self._ours |= {*names, *new}
        self._write_record()
        for parent in new:
            make_directory(self.path / parent)

    def adopt(self, files: Iterable[Path]) -> None:
        """Record files that a library writes for us, under names of its own making."""
        self._ours |= {str(file.relative_to(self.path)) for file in files}
        self._write_record()

    def remove(self, names: Iterable[str]) -> None:
        """Remove those that are recorded. Links and pipes stay, as do directories with others."""
        for name in sorted(self._ours.intersection(names), reverse=True):
            inside = [*layout.point_files(), layout.RAW] if _is_point(name) else []
            for path in (*(self.path / name / each for each in inside), self.path / name):
                remove_plain(path)
                with suppress(OSError):
                    path.rmdir()

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """Give a scratch directory, whose files then come here."""
        with tempfile.TemporaryDirectory(prefix="vbasim-") as name:
            scratch = Path(name)
            with writing(scratch):
                yield scratch
            names = [str(f.relative_to(scratch)) for f in sorted(scratch.rglob("*")) if f.is_file()]
            self.reserve(names)
            for each in names:
                copy(scratch / each, self.path / each)

    def save(self) -> None:
        """Write the record, without what was reserved and never written."""
        self._ours = {name for name in self._ours if os.path.lexists(self.path / name)}
        self._write_record()

    def _write_record(self) -> None:
        record = {"format": _FORMAT, "identity": self._identity, "entries": sorted(self._ours)}
        write_json(self.path / _RECORD, record)


def _is_point(name: str) -> bool:
    return Path(name).parent == Path(layout.POINTS)


def _holds_data(path: Path) -> bool:
    return is_plain(path) or path.is_dir() or (path.is_file() and path.stat().st_size > 0)


@contextmanager
def claim(
    out: OutPath | None, identity: str, names: Sequence[str], *, force: bool
) -> Iterator[Folder]:
    """Hold `out`, or else a temporary directory, for the work that `identity` names.

    It is refused at once if one of `names`, which the work will write, is a file of the user's.
    """
    with ExitStack() as stack:
        if out is None:
            out = stack.enter_context(tempfile.TemporaryDirectory(prefix="vbasim-"))
        directory = Path(out).absolute()
        try:
            stack.enter_context(locked(directory / layout.LOCK, wait=False))
        except BlockingIOError:
            raise InputError(f"{out} is in use by another run") from None
        except WriteError as error:
            raise InputError(f"{out} cannot be the output directory: {error}") from None

        folder = Folder(directory, force=force)
        folder.begin(identity, names)
        try:
            yield folder
        finally:
            # On a full disk, the error that matters is the one already raised.
            with suppress(WriteError):
                folder.save()
