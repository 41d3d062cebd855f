# SPDX-License-Identifier: BSD-3-Clause
"""workload.packages: a small Debian with those packages installed, as a read-only image."""

import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from vbasim._base import debian
from vbasim._base.build import tool
from vbasim._base.debian import SUITE
from vbasim._base.errors import InputError, MissingError
from vbasim._base.files import cached, digest
from vbasim._config.value_kinds import PACKAGES
from vbasim._config.values import GUEST
from vbasim_parameters.parameter import Parameter

KEY = Parameter(
    "workload.packages",
    PACKAGES,
    "",
    "Debian 12's packages for the guest, with all that they need; a list, or names and commas",
    hosts=GUEST,
)

_UNUSED = ("doc", "man", "info", "locale")
# Without the links, Debian would install Perl to make them.
_MERGED_USR = 'cd "$1" && for d in bin sbin lib lib64; do mkdir -p usr/$d && ln -s usr/$d .; done'
# These are copies of this machine's.
_FORGET = 'rm -f "$1/etc/resolv.conf" "$1/etc/hostname" "$1"/etc/apt/sources.list'
# Decompressing would take the guest's time. Small blocks keep it from reading what it will not use.
_PLAIN = ("-noI", "-noD", "-noF", "-noX", "-b", "16384", "-no-fragments", "-no-xattrs")
_SHOWN_LINES = 15


def _entry(names: Iterable[str]) -> Path:
    wanted = sorted(set(names))

    def make(entry: Path) -> None:
        print(f"vbasim: installing {', '.join(wanted)} for the guest (once)", file=sys.stderr)
        archive = entry / "root.tar"
        with debian.open_mirrors() as (main, security):
            install(archive, main, security)
        with archive.open("rb") as file:
            _run(tool("sqfstar"), "-quiet", "-no-progress", *_PLAIN, entry / "image", stdin=file)
        _run(tool("bsdtar"), "-xf", archive, "-C", entry, "./var/lib/dpkg/status")
        archive.unlink()

    def install(archive: Path, main: str, security: str) -> None:
        _run(
            tool("mmdebstrap"),
            "--variant=essential",
            f"--include=usr-is-merged,{','.join(wanted)}",
            *(f"--dpkgopt=path-exclude=/usr/share/{folder}/*" for folder in _UNUSED),
            # Some packages put links beside the manual's pages.
            "--dpkgopt=path-include=/usr/share/man/man[1-9]",
            f"--setup-hook={_MERGED_USR}",
            f"--customize-hook={_FORGET}",
            SUITE,
            archive,
            f"deb {main} {SUITE} main",
            f"deb {security} {SUITE}-security main",
        )

    return cached("packages", digest(Path(__file__), wanted), make)


def image(names: Iterable[str]) -> Path:
    """Return the image, which mmdebstrap makes unless the cache has it."""
    return _entry(names) / "image"


def versions(names: Iterable[str]) -> str:
    """Identify the version of every package in the image."""
    return digest(_entry(names) / "var/lib/dpkg/status")


def _run(*command: str | Path, stdin: IO[bytes] | int = subprocess.DEVNULL) -> None:
    done = subprocess.run(
        command,
        env=os.environ | {"PATH": debian.search_path()},
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if not done.returncode:
        return
    lines = done.stdout.splitlines()
    for line in lines:
        if "Unable to locate package" in line or "no installation candidate" in line:
            raise InputError(f"workload.packages: {line.removeprefix('E: ')}")
    tail = "\n".join(lines[-_SHOWN_LINES:])
    raise MissingError(f"workload.packages: {Path(command[0]).name} failed:\n{tail}")
