# SPDX-License-Identifier: BSD-3-Clause
"""Media that a shared library times: SimpleSSD through our adapter, or the user's own."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vbasim._base import libraries
from vbasim._base.build import build
from vbasim._base.errors import InputError, MissingError
from vbasim._base.files import cached, digest, stamp
from vbasim._base.places import build_directory
from vbasim._config.value_kinds import DRIVE_CONFIGS
from vbasim_parameters.kinds import Value

VARIABLE = "VBASIM_SIMPLESSD"
SIMPLESSD = "simplessd"
# These follow from the media.
SHAPE_KEYS = ("ssd.capacity", "ssd.block_size", "ssd.write_cache")

_ADAPTER = "libvbasim-simplessd.so"
_LARGEST_CONFIG = 2**20
# A file's name in a config: a word, or all that lies between separators.
_FILE_NAMES = (re.compile(r"[^\s=,;:\"']+"), re.compile(r"[^\n=,;:\"'#]+"))
_ICL = re.compile(rb"^[ \t]*(CacheSize|EnableReadCache)[ \t]*[=:][ \t]*(\d+|true)", re.I | re.M)
_SIMPLESSD_CACHE = 2**25


@dataclass(frozen=True)
class Media:
    """A library, with a config that it has accepted."""

    library: Path
    config: Path | None
    library_digest: str
    config_digest: str
    shape: Mapping[str, Value]
    notes: list[str]
    # The bytes of the cache that reads, and that writes, go through. 0 if unknown.
    read_cache: int
    write_cache: int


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
    inputs = _inputs(library, config) if own else [library, *filter(None, [config])]
    return _open(library, config, tuple((file, stamp(file)) for file in inputs))


def _inputs(library: Path, config: Path | None) -> list[Path]:
    """Return a library of the user's, those that it needs, its config, and what that names."""
    return [library, *_needed(library, stamp(library)), *(_named(config) if config else ())]


@cache
def _needed(library: Path, _stamp: object) -> list[Path]:
    return [file for file in libraries.needed_by(library).values() if not libraries.is_system(file)]


def _named(config: Path) -> list[Path]:
    with config.open("rb") as file:
        text = os.fsdecode(file.read(_LARGEST_CONFIG).replace(b"\0", b" "))
    words = {word.strip() for pattern in _FILE_NAMES for word in pattern.findall(text)}
    return [
        config,
        *(config.parent / w for w in sorted(words) if os.path.isfile(config.parent / w)),
    ]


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
    return build_directory() / _ADAPTER


@cache
def _open(library: Path, config: Path | None, inputs: tuple[tuple[Path, object], ...]) -> Media:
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

    digests = digest(library), digest(*(file for file, _ in inputs[1:]))
    entry = cached("media", digest(bench, digests), describe)
    numbers, *notes = (entry / "shape").read_text(errors="replace").splitlines()
    capacity, block_size, write_cache = map(int, numbers.split())
    shape = dict(zip(SHAPE_KEYS, (capacity, block_size, bool(write_cache)), strict=True))
    caches = _caches(config, bool(write_cache)) if config and library.name == _ADAPTER else (0, 0)
    return Media(library, config, *digests, shape, notes, *caches)


def _caches(config: Path, caches_writes: bool) -> tuple[int, int]:
    """Read the [icl] section of a config that SimpleSSD has accepted."""
    given = {name.lower(): value.lower() for name, value in _ICL.findall(config.read_bytes())}
    size = int(given.get(b"cachesize", _SIMPLESSD_CACHE))
    return size * (given.get(b"enablereadcache") in (b"1", b"true")), size * caches_writes
