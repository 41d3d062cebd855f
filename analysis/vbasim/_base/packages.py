# SPDX-License-Identifier: BSD-3-Clause
"""Looks for the programs, headers and libraries that the builds need."""

import os
import shutil
import subprocess
from collections.abc import Iterator

from vbasim._base import debian
from vbasim._base.places import ROOT


def find_tool(name: str) -> str | None:
    """Look for a program in the private Debian, and then on this machine."""
    return shutil.which(name, path=debian.search_path())


def _listed() -> list[list[str]]:
    lines = (ROOT / "packages.txt").read_text().splitlines()
    return [words[1:] for line in lines if (words := line.split())[:1] == ["run"]]


def survey() -> Iterator[tuple[str, str, bool]]:
    """Yield each Debian package that leaves a sign, that sign, and whether it is here."""
    for package, *signs in _listed():
        for sign in signs:
            yield package, sign, _has_header(sign) if sign.endswith(".h") else _has_file(sign)


def _has_file(name: str) -> bool:
    if name.endswith(".pc"):
        tool = find_tool("pkg-config")
        return bool(tool) and not subprocess.call([str(tool), "--exists", name[:-3]])
    return debian.file(name).exists() if name.startswith("/") else find_tool(name) is not None


def _has_header(name: str) -> bool:
    compiler = find_tool("gcc")
    command = [str(compiler), "-E", "-include", name, "-xc", os.devnull]
    return (
        bool(compiler) and not subprocess.run(command, capture_output=True, check=False).returncode
    )
