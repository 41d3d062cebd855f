# SPDX-License-Identifier: BSD-3-Clause
"""Specs: TOML files of settings and of axes to vary."""

from __future__ import annotations

import dataclasses
import itertools
import numbers
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from vbasim._base import toml_text
from vbasim._base.errors import InputError
from vbasim._base.files import read_text
from vbasim._base.places import ROOT
from vbasim._config.keys import PARAMETERS, parameter, parse, split
from vbasim._config.value_kinds import Table, input_kind
from vbasim._machine import plugins
from vbasim._results import layout, result_file
from vbasim._results.result_file import Result
from vbasim._specs import saved_point
from vbasim._specs.grid import MOST_POINTS, Spec
from vbasim._specs.part_tables import take_heading
from vbasim._specs.question import Question
from vbasim_parameters.kinds import Value

SpecName = str | os.PathLike[str] | None
Settings = Mapping[str, object] | None
Axes = Mapping[str, Iterable[object]] | None
Listed = Iterable[Mapping[str, object]] | None
Seeds = int | Iterable[object] | None

FORMAT = 1
_LARGEST_FILE = 2**20
_NAMED = ROOT / "configs/sweeps"


def parse_settings(settings: Settings) -> dict[str, Value]:
    """Return canonical settings from flat or nested ones."""
    plugins.load_named()
    if not isinstance(settings or {}, Mapping):
        raise InputError("settings: must be a mapping from keys to values")
    if settings and saved_point.is_config(settings):
        return saved_point.settings_of(settings)
    return {key: parse(key, given) for key, given in _flatten(settings or {})}


def resolve(
    spec: SpecName,
    settings: Settings = None,
    vary: Axes = None,
    points: Listed = None,
    seeds: Seeds = None,
) -> Spec:
    """Read a spec. The other arguments replace what it says of their keys."""
    plugins.load_named()
    base = _open(spec) if spec is not None else Spec({}, {})
    fixed, axes, listed = parse_settings(settings), _parse_axes(vary or {}), _parse_list(points)
    if seeds is not None:
        if "seed" in axes:
            raise InputError("seeds: cannot go with an axis of seed")
        axes |= _parse_seeds(seeds)
    if both := {*fixed, *(key for point in listed for key in point)} & axes.keys():
        raise InputError(f"{min(both)}: is both set and varied")
    return base.overlaid(Spec(fixed, axes, (), listed, seeds is not None))


def _named() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_NAMED.glob("*.toml"))}


def saved_result(spec: SpecName) -> Result | None:
    """Return the result that stands in a spec's place, as its file or its directory."""
    path = Path(spec or "")
    path = path / layout.RESULT if spec and str(spec) not in _named() and path.is_dir() else path
    return result_file.read(path) if path.suffix.lower() == ".json" and path.is_file() else None


def of_result(result: Result) -> Spec:
    return Spec(saved_point.settings_of(result.config, result.auto_keys or ()), {})


def _open(spec: str | os.PathLike[str]) -> Spec:
    if result := saved_result(spec):
        try:
            return of_result(result)
        except (InputError, AttributeError, TypeError) as error:
            raise InputError(f"{spec}: {error}") from None
    if Path(spec).is_file():
        return read(Path(spec))
    if str(spec) in _named():
        return read(_named()[str(spec)])
    raise InputError(f"{spec}: is neither a file nor a named spec ({', '.join(_named())})")


def read(path: Path, most_bytes: int = _LARGEST_FILE, heirs: tuple[Path, ...] = ()) -> Spec:
    """`heirs` are the specs that extend this one, directly or through each other."""
    text = read_text(path, most_bytes)
    try:
        return from_table(toml_text.loads(text), path, heirs)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def from_table(table: dict[str, Any], path: Path, heirs: tuple[Path, ...] = ()) -> Spec:
    """Use up the table of a spec's file."""
    if (version := table.pop("format", FORMAT)) != FORMAT:
        raise InputError(f"format {version!r} is not one that this release reads")
    parent, parts = table.pop("extends", None), _tables(table, "part")
    question = Question.of(table.pop("break_even", None), table.pop("metric", None))
    whole = _grid(path, table).asking(question)
    if parent is not None:
        heirs = (*heirs, path.resolve())
        whole = read(_parent(str(parent), path, heirs), heirs=heirs).overlaid(whole)
    common = dataclasses.replace(whole, tables=())
    tables = [(take_heading(part), common.overlaid(_grid(path, part))) for part in parts]
    return dataclasses.replace(whole, tables=[*whole.tables, *tables])


def _parent(name: str, heir: Path, heirs: tuple[Path, ...]) -> Path:
    """Return the file that `extends` names: a named spec, or a path from the heir's folder."""
    file = _named().get(name) or heir.parent / os.path.expanduser(name)
    if not os.path.isfile(file):
        raise InputError(f"extends: {file} is not a file, nor one of {', '.join(_named())}")
    if file.resolve() in heirs:
        raise InputError(f"extends: {file} would extend itself")
    if len(heirs) > toml_text.DEEPEST:
        raise InputError(f"extends: the specs are nested more than {toml_text.DEEPEST} deep")
    return file


def _tables(table: dict[str, Any], name: str) -> list[dict[str, Any]]:
    found = table.pop(name, [])
    if not (isinstance(found, list) and all(isinstance(each, dict) for each in found)):
        raise InputError(f"{name}: must be written as [[{name}]] tables")
    return found


def _grid(path: Path, table: dict[str, Any]) -> Spec:
    def placed(values: Mapping[str, object]) -> dict[str, Any]:
        return {key: _beside(path, key, given) for key, given in _flatten(values)}

    vary, seeds, points = table.pop("vary", {}), table.pop("seeds", None), _tables(table, "point")
    if not isinstance(vary, dict):
        raise InputError("vary: must be a table of lists")
    return resolve(None, placed(table), placed(vary), list(map(placed, points)) or None, seeds)


def _beside(spec: Path, key: str, given: object) -> object:
    """Take the files that a spec names as relative to the spec."""
    if isinstance(given, list):
        return [_beside(spec, key, item) for item in given]
    kind = input_kind(key, given)
    return kind.beside(spec.parent, given) if kind else given


def _parse_list(points: Listed) -> list[dict[str, Value]]:
    if points is None:
        return []
    listed = list(itertools.islice(points, MOST_POINTS + 1))
    if not (listed and all(isinstance(point, Mapping) for point in listed)):
        raise InputError("points: must be a list of mappings from keys to values, and not empty")
    return list(map(parse_settings, listed))


def _parse_seeds(seeds: object) -> dict[str, list[Value]]:
    if isinstance(seeds, numbers.Integral) and not isinstance(seeds, bool):
        seeds = range(1, int(seeds) + 1)
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        raise InputError("seeds: must be a count of 1 or more, or a list of seeds")
    return _parse_axes({"seed": seeds})


def _flatten(table: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """Yield each key with its value. Some keys take a table, whose entries may lie apart."""
    found: dict[str, Any] = {}
    for name, value in toml_text.leaves(table):
        key, _, entry = name.rpartition(".")
        declared = PARAMETERS.get(split(key)[1])
        is_entry = declared and isinstance(declared.kind, Table)
        place = found.setdefault(key, {}) if is_entry else found
        if not isinstance(place, dict) or (entry if is_entry else name) in place:
            raise InputError(f"{name}: is given twice")
        place[entry if is_entry else name] = value
    yield from found.items()


def _parse_axes(vary: Mapping[str, object]) -> dict[str, list[Value]]:
    axes = {}
    for key, values in _flatten(vary):
        parameter(key)
        if isinstance(values, Mapping):
            # Each entry of a table has its own list, and the axis has every choice of them.
            lists = [[f"{name}={each}" for each in _axis(key, own)] for name, own in values.items()]
            axes[key] = [parse(key, given) for given in _axis(key, itertools.product(*lists))]
        else:
            axes[key] = [parse(key, given) for given in _axis(key, values)]
    return axes


def _axis(key: str, values: object) -> list[object]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"{key}: an axis needs a list of values")
    if not (listed := list(itertools.islice(values, MOST_POINTS + 1))):
        raise InputError(f"{key}: an axis needs at least one value")
    return listed
