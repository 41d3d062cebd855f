# SPDX-License-Identifier: BSD-3-Clause
"""Says what this machine has and lacks. It builds nothing."""

from __future__ import annotations

import os
import platform
from dataclasses import dataclass
from pathlib import Path

from vbasim._base import debian, packages
from vbasim._base.errors import MissingError
from vbasim._base.places import cache_directory
from vbasim._machine import loaded_media
from vbasim._machine.hosts import gem5_binary, qemu

_SOURCES = {"linux": "Linux 6.12", "qemu": "QEMU 7.2", "fio": "fio 3.33"}


@dataclass(frozen=True, kw_only=True)
class Check:
    """One thing that vbasim needs, or can use."""

    name: str
    ok: bool
    required: bool
    detail: str


def doctor() -> list[Check]:
    """Check the machine, the packages, the sources, the gem5 binary and SimpleSSD."""
    machine = f"{platform.system()} on {platform.machine()}"
    return [
        Check(name="machine", ok=machine == "Linux on x86_64", required=True, detail=machine),
        *_packages(),
        *map(_source, _SOURCES),
        _cache(),
        _gem5(),
        _simplessd(),
    ]


def _packages() -> list[Check]:
    if tree := debian.place():
        detail = str(tree) if (tree / "ready").exists() else f"the first run makes {tree}"
        return [Check(name="Debian 12", ok=True, required=True, detail=detail)]
    missing = qemu.missing_firmware()
    detail = f"QEMU needs {', '.join(missing)}" if missing else "found"
    firmware = Check(name="firmware", ok=not missing, required=True, detail=detail)
    return [*(_package(*each) for each in packages.survey()), firmware]


def _package(package: str, sign: str, found: bool) -> Check:
    detail = sign if found else f"{sign} is missing; Debian has it in {package}"
    return Check(name=package, ok=found, required=True, detail=detail)


def _source(name: str) -> Check:
    variable = f"VBASIM_{name.upper()}_SOURCE"
    if given := os.environ.get(variable):
        ok, detail = Path(given, "Makefile").is_file(), f"{variable}={given}"
    elif debian.place():
        ok, detail = True, "from Debian's packages"
    else:
        ok, detail = False, f"there is no apt: set {variable} to a {_SOURCES[name]} tree"
    return Check(name=f"{name} source", ok=ok, required=name != "fio", detail=detail)


def _cache() -> Check:
    cache = cache_directory()
    existing = next(path for path in (cache, *cache.parents) if path.exists())
    # Linux's build cannot run under a path with white space or a colon in it.
    usable = os.access(existing, os.W_OK) and not any(c.isspace() or c == ":" for c in str(cache))
    detail = str(cache) if usable else f"{cache} is not writable or has a space; set VBASIM_CACHE"
    return Check(name="cache", ok=usable, required=True, detail=detail)


def _gem5() -> Check:
    try:
        return Check(name="gem5", ok=True, required=False, detail=gem5_binary.Binary().version)
    except MissingError as error:
        required = bool(os.environ.get(gem5_binary.VARIABLE))
        return Check(name="gem5", ok=False, required=required, detail=str(error))


def _simplessd() -> Check:
    given = os.environ.get(loaded_media.VARIABLE)
    if not given:
        detail = (
            f"ssd.profile=simplessd needs {loaded_media.VARIABLE} to name a built SimpleSSD 2.0"
        )
        return Check(name="simplessd", ok=False, required=False, detail=detail)
    built = any(Path(given).expanduser().rglob("libsimplessd.a"))
    detail = given if built else f"{loaded_media.VARIABLE}={given} has no libsimplessd.a"
    return Check(name="simplessd", ok=built, required=True, detail=detail)
