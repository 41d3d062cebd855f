# SPDX-License-Identifier: BSD-3-Clause
"""Media that a shared library times: SimpleSSD through our adapter, or the user's own."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vbasim_parameters.kinds import Value

from ._build import build
from ._errors import InputError, MissingError
from ._files import cached, digest, stamp
from ._kinds import DRIVE_CONFIGS
from ._places import build_directory

VARIABLE = "VBASIM_SIMPLESSD"
SIMPLESSD = "simplessd"
# These follow from the media.
SHAPE_KEYS = ("ssd.capacity", "ssd.block_size", "ssd.write_cache")


@dataclass(frozen=True)
class Media:
    """A library, with a config that it has accepted."""

    library: Path
    config: Path | None
    library_digest: str
    config_digest: str
    shape: Mapping[str, Value]
    notes: list[str]


def is_loaded(values: Mapping[str, Value]) -> bool:
    """Say whether some settings ask for media other than the built-in ones."""
    return values.get("ssd.profile") == SIMPLESSD or bool(values.get("ssd.media_library"))


def chosen(values: Mapping[str, Value]) -> Media | None:
    """Return the loaded media that some settings ask for, if any."""
    if not is_loaded(values):
        return None
    own, named = str(values.get("ssd.media_library", "")), str(values.get("ssd.config", ""))
    if own and values.get("ssd.profile") == SIMPLESSD:
        raise InputError(f"ssd.media_library: cannot go with ssd.profile={SIMPLESSD}")
    if not own and not named:
        raise InputError(
            f"ssd.config: ssd.profile={SIMPLESSD} needs it to name a .cfg file, "
            f"or one of ours ({', '.join(DRIVE_CONFIGS)})"
        )
    library = Path(own) if own else _adapter(os.environ.get(VARIABLE, ""))
    config = DRIVE_CONFIGS.get(named, Path(named)) if named else None
    return _open(library, config, (stamp(library), config and stamp(config)))


@cache
def _adapter(tree: str) -> Path:
    if not tree:
        raise MissingError(
            f"ssd.profile={SIMPLESSD} needs {VARIABLE} to name a SimpleSSD 2.0 tree that is built"
        )
    try:
        build(SIMPLESSD)
    except MissingError:
        raise MissingError(
            f"our adapter cannot be linked against {VARIABLE}={tree}, for the reason above; "
            "it needs SimpleSSD 2.0, McPAT and DRAMPower built as position-independent code"
        ) from None
    return build_directory() / "libvbasim-simplessd.so"


@cache
def _open(library: Path, config: Path | None, _stamps: object) -> Media:
    """Have a process of its own try the config, since filling a drive can take long or crash."""
    build("bench")
    bench = build_directory() / "vbasim-bench"

    def describe(entry: Path) -> None:
        command: list[str | Path] = [bench, "describe", library, config or "", entry / "shape"]
        done = subprocess.run(command, input=b"", capture_output=True, check=False)
        said = done.stderr.decode(errors="replace").strip().removeprefix("vbasim-bench: ")
        if done.returncode < 0:
            raise InputError(
                f"{library.name} ended with signal {-done.returncode} on opening "
                f"{config or 'no config'}\n{said}".strip()
            )
        if done.returncode:
            raise InputError(said)

    digests = digest(library), digest(config)
    entry = cached("media", digest(bench, digests), describe)
    numbers, *notes = (entry / "shape").read_text(errors="replace").splitlines()
    capacity, block_size, write_cache = map(int, numbers.split())
    shape = dict(zip(SHAPE_KEYS, (capacity, block_size, bool(write_cache)), strict=True))
    return Media(library, config, *digests, shape, notes)
