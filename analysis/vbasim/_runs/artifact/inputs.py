# SPDX-License-Identifier: BSD-3-Clause
"""Packs the files that keys name, and gives them names within the artifact."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vbasim._base import libraries
from vbasim._base.errors import InputError
from vbasim._config import keys
from vbasim._config.config import Config
from vbasim._config.value_kinds import FILES, input_kind
from vbasim._machine import loaded_media, workloads
from vbasim._runs.artifact.archive import Writer
from vbasim._specs.grid import Spec
from vbasim_parameters.kinds import Part

_FOLDER = "inputs"
# The fields of a saved sweep or result whose text may name an input.
_PROSE = ("label", "notes")


def paths_of(key: str, value: object) -> list[Path]:
    """Return the user's files that a setting names."""
    kind = input_kind(key, value)
    named = FILES.paths(str(value)) if kind is FILES else [Path(str(value))] * bool(kind)
    return [path for path in named if path.is_absolute()]


def is_library(key: str) -> bool:
    """Say whether a key's file is code that the simulator loads."""
    return key == "ssd.media_library" or isinstance(keys.parameter(key).kind, Part)


class Inputs:
    """Making it packs them. Each has a folder of its own, so that it keeps its name."""

    def __init__(self, spec: Spec, configs: Sequence[Config], writer: Writer) -> None:
        self._writer = writer
        self._places: dict[str, str] = {}
        # The files that are in the archive as they are, and their names there.
        self.packed: dict[Path, str] = {}
        for key, value in spec.every_value():
            for path in (each for each in paths_of(key, value) if str(each) not in self._places):
                folder = f"{_FOLDER}/{len(self._places) + 1}"
                self._places[str(path)] = f"{folder}/{path.name}"
                for name, source in _files(key, path, configs).items():
                    self._add(f"{folder}/{name}", source, follows=input_kind(key, value) is FILES)

    def _add(self, name: str, source: Path | bytes, *, follows: bool) -> None:
        if isinstance(source, bytes):
            self._writer.add_bytes(name, source)
        elif source.is_dir():
            self._add_tree(name, source, follows=follows)
        else:
            self._writer.add_file(name, source)
            self.packed[source] = name

    def _add_tree(self, name: str, top: Path, *, follows: bool) -> None:
        """With `follows`, a link to a file elsewhere stands for that file, as in workload.put."""
        self._writer.add_directory(name)
        for entry in sorted(top.rglob("*")):
            own = f"{name}/{entry.relative_to(top)}"
            if entry.is_symlink() and entry.resolve().is_relative_to(top.resolve()):
                self._writer.add_link(own, os.path.relpath(entry.resolve(), entry.parent.resolve()))
            elif entry.is_symlink() and not (follows and entry.is_file()):
                self._writer.add_link(own, os.readlink(entry))
            elif entry.is_dir():
                self._writer.add_directory(own)
            elif entry.is_file():
                self._add(own, entry, follows=follows)

    def moved(self, saved: Any, key: str = "") -> Any:
        """Return a spec's table, a result or a sweep, with the artifact's names for the inputs."""
        if isinstance(saved, Mapping):
            return {name: self.moved(value, name) for name, value in saved.items()}
        if isinstance(saved, list):
            return [self.moved(each, key) for each in saved]
        if not isinstance(saved, str):
            return saved
        if key == "error":
            return "left out, as it names files of the machine that ran it"
        if paths := paths_of(key, saved):
            return ":".join(self._places[str(path)] for path in paths)
        for path in sorted(self._places, key=len, reverse=True) if key in _PROSE else ():
            saved = saved.replace(path, self._places[path])
        return saved


def _files(key: str, path: Path, configs: Sequence[Config]) -> Mapping[str, Path | bytes]:
    """Return an input with the files that go with it, by their names beside it."""
    if is_library(key) and (needed := libraries.with_own_needs(path)[1:]):
        raise InputError(
            f"{key}: {path} needs {needed[0]}; link that into it, so that it can travel"
        )
    if key == "ssd.config":
        named = loaded_media.named_by(path)
        for far in (each for each in named if os.path.relpath(each, path.parent).startswith("../")):
            raise InputError(f"{key}: {path} names {far}, which must lie in its folder to travel")
        return {os.path.relpath(each, path.parent): each for each in named}
    for tenant in (tenant for config in configs for tenant in config.tenants):
        workload = workloads.of(tenant)
        if workload.key == keys.split(key)[1] and tenant[workload.key] == str(path):
            return workload.portable_files() or {path.name: path}
    return {path.name: path}
