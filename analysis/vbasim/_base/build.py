# SPDX-License-Identifier: BSD-3-Clause
"""Has SCons bring what a run needs up to date."""

import json
import os
import subprocess
import sys
from pathlib import Path

from vbasim._base import packages
from vbasim._base.errors import MissingError
from vbasim._base.files import digest, locked, stamp
from vbasim._base.places import ROOT, build_directory, cache_directory
from vbasim._base.writing import write_json

_SOURCES = ("examples", "guest", "site_scons", "src", "tests/guest", "tests/model", "workloads")
# These change with the compiler and the libraries.
_INSTALLED = ("/var/lib/dpkg/status", "/etc/ld.so.cache", "/usr/bin/gcc", "/usr/bin/g++")
_PRODUCTS = ("guest/**/*", "tests/*", "include/*", "mkfile", "qemu*", "vbasim-*", "compile_*")
_VARIABLES = ("PATH", "VBASIM_LINUX_SOURCE", "VBASIM_QEMU_SOURCE", "VBASIM_FIO_SOURCE")
# The user's SimpleSSD can change unseen, and the commands depend on the other targets.
_ALWAYS = {"simplessd", "compile-commands"}


def build(*targets: str) -> None:
    """Build targets of the SConstruct. Its messages go to standard error."""
    places = f"BUILD={build_directory()}", f"CACHE={cache_directory()}"
    command = [sys.executable, "-m", "SCons", "--silent", "-C", str(ROOT), *places, *targets]
    # SCons runs in the checkout, where a relative path would mean something else.
    environment = {
        name: os.path.abspath(value) if value and _is_tree(name) else value
        for name, value in os.environ.items()
    }
    with locked(build_directory() / "lock"):
        # SCons takes seconds to find that it has nothing to do.
        memo = build_directory() / "built.json"
        state = _state()
        built = _built(memo, state)
        if built >= {*targets}:
            return
        done = subprocess.run(command, env=environment, input=b"", stdout=2, check=False)
        if not done.returncode and state[0] == (after := _state())[0]:
            write_json(memo, [after, sorted({*built, *targets} - _ALWAYS)])
    if done.returncode:
        absent = [sign for _, sign, found in packages.survey() if not found]
        advice = "`vbasim doctor` shows what is missing"
        if absent:
            advice = f"{absent[0]} is missing. On Debian 12, run: {packages.install_command()}"
        raise MissingError(f"building {' and '.join(targets)} failed; {advice}")


def _state() -> list[str]:
    """Identify what SCons reads, and what it has made, by the files' stamps."""
    build = build_directory()
    read = [ROOT / "SConstruct", *(f for name in _SOURCES for f in (ROOT / name).rglob("*"))]
    read += [Path(name) for name in _INSTALLED if os.path.exists(name)]
    made = [f for pattern in _PRODUCTS for f in build.glob(pattern)]
    chosen = sorted((name, value) for name, value in os.environ.items() if name in _VARIABLES)
    return [digest(chosen, str(cache_directory()), _stamps(read)), digest(_stamps(made))]


def _stamps(files: list[Path]) -> list[object]:
    return [(str(f), stamp(f)) for f in sorted(files) if f.suffix != ".pyc" and f.is_file()]


def _built(memo: Path, state: list[str]) -> set[str]:
    """Return the targets that were built in this state."""
    try:
        then, targets = json.loads(memo.read_text())
    except (OSError, ValueError):
        return set()
    return {*targets} if then == state else set()


def _is_tree(variable: str) -> bool:
    return variable.startswith("VBASIM_") and variable.endswith(("_SOURCE", "_SIMPLESSD", "_CACHE"))


def tool(name: str) -> str:
    """Return the path of a program that must be installed."""
    if found := packages.find_tool(name):
        return found
    raise MissingError(f"{name} is not installed; see `vbasim doctor`")
