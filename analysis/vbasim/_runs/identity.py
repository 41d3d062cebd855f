# SPDX-License-Identifier: BSD-3-Clause
"""What identifies a saved point: all that decides its figures, and no more."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from vbasim._base.files import digest
from vbasim._config.config import Config
from vbasim._machine import plugins
from vbasim._machine.simulators import Simulators, parts_of

_PACKAGE = Path(__file__).resolve().parents[1]
_MEASURE = _PACKAGE / "_runs/measure.py"
_TRACE = tuple(sorted(_PACKAGE.glob("_results/trace_*.py")))
_IMPORT = re.compile(r"^from vbasim\.([\w.]+) import (\([^)]*\)|.*)$", re.MULTILINE)
# Plumbing, messages and the names of files decide no figure. What the keys come to is in the
# config's fingerprint.
_WITHOUT_EFFECT = _TRACE + tuple(
    _PACKAGE / name
    for name in (
        *("_base", "_config/keys.py", "_config/value_kinds.py", "_results/layout.py"),
        *("_machine/hosts/supervise.py", "_machine/plugins.py"),
    )
)


def key(config: Config, simulators: Simulators, *, traced: bool) -> str:
    """Identify a point by its keys' values, its input files, its build and its Python code."""
    build = {name: held for name, held in simulators.versions(config).items() if name != "vbasim"}
    parts = frozenset(file for part in parts_of(config) for file in part.source_files())
    return digest(config.fingerprint(), build, _code(parts), traced and [*map(_held, _TRACE)])


@cache
def _code(parts: frozenset[Path]) -> list[str]:
    """Identify the code that makes a run's job and turns its counts into figures.

    That is the files of its host, paths and workloads, the file that measures a point, and all
    that those import. Parts find each other through their registers, so no other part is there.
    """
    found: set[Path] = set()
    waiting = {_MEASURE, *(file.resolve() for file in parts)}
    while waiting:
        found |= waiting
        waiting = {other for file in waiting for other in _imports(file)} - found
    return sorted(map(_held, found))


@cache
def _held(file: Path) -> str:
    return plugins.loaded().get(file) or digest(file)


def _imports(file: Path) -> Iterator[Path]:
    for module, names in _IMPORT.findall(file.read_text(encoding="utf-8", errors="replace")):
        place = _PACKAGE / module.replace(".", "/")
        for each in (place, *(place / name for name in re.findall(r"\w+", names))):
            source = each / "__init__.py" if each.is_dir() else each.with_suffix(".py")
            if source.is_file() and not any(map(source.is_relative_to, _WITHOUT_EFFECT)):
                yield source
