# SPDX-License-Identifier: BSD-3-Clause
"""The formats of trace that vbasim reads. Each has a file here."""

from itertools import islice
from pathlib import Path

from vbasim._base.errors import InputError
from vbasim._machine.parts import discover
from vbasim._machine.traces.formats.base import Format

_SHOWN = 60

discover(__name__, __path__)


def of(path: Path) -> Format:
    """Return the reader of a trace, which its first lines choose."""
    # A binary file must not be read as text.
    for kind in sorted(Format.known.values(), key=lambda kind: kind.is_text):
        if (reader := kind(path)).recognises():
            return reader
    names = ", ".join(sorted(Format.known))
    start = [line[:_SHOWN] for _, line in islice(reader.lines(), 2)]
    raise InputError(f"has no reads or writes in a known format ({names}); it begins {start}")
