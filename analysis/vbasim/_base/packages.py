# SPDX-License-Identifier: BSD-3-Clause
"""Looks for the system's programs, headers and libraries that the builds need."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from vbasim._base.places import ROOT

# The release of Debian that the guest comes from.
SUITE = "bookworm"


def mirrors() -> tuple[str | None, str | None]:
    """Return the machine's own mirrors for that release and for its security updates, if any."""
    command = ["indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"]
    apt = find_tool("apt-get")
    listing = subprocess.check_output([apt, *command], text=True) if apt else ""
    rows = [line.split() for line in listing.splitlines()]
    uris = {row[0]: row[1].rstrip("/") for row in reversed(rows) if len(row) == 2}
    main = uris.get(f"{SUITE}-updates") or uris.get(SUITE)
    return main, main and uris.get(f"{SUITE}-security", f"{main}-security")


def find_tool(name: str) -> str | None:
    """Look for a program, in the system's sbin directories too."""
    return shutil.which(name, path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin")


def _listed() -> list[list[str]]:
    lines = (ROOT / "packages.txt").read_text().splitlines()
    return [words[1:] for line in lines if (words := line.split())[:1] == ["run"]]


def survey() -> Iterator[tuple[str, str, bool]]:
    """Yield each Debian package that leaves a sign, that sign, and whether it is here."""
    for package, *signs in _listed():
        for sign in signs:
            yield package, sign, _has_header(sign) if sign.endswith(".h") else _has_file(sign)


def install_command() -> str:
    return f"apt-get install --no-install-recommends {' '.join(words[0] for words in _listed())}"


def _has_file(name: str) -> bool:
    if name.endswith(".pc"):
        tool = find_tool("pkg-config")
        return bool(tool) and not subprocess.call([str(tool), "--exists", name[:-3]])
    return Path(name).exists() if name.startswith("/") else find_tool(name) is not None


def _has_header(name: str) -> bool:
    compiler = find_tool("gcc")
    command = [str(compiler), "-E", "-include", name, "-xc", os.devnull]
    return (
        bool(compiler) and not subprocess.run(command, capture_output=True, check=False).returncode
    )
