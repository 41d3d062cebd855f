# SPDX-License-Identifier: BSD-3-Clause
"""Specs: TOML files of settings and of axes to vary."""

from __future__ import annotations

import itertools
import math
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from vbasim_parameters.kinds import Value

from . import _rules
from ._config import Config, parse
from ._errors import InputError
from ._keys import PARAMETERS, parameter
from ._kinds import FILE
from ._places import ROOT

SpecName = str | os.PathLike[str] | None
Settings = Mapping[str, object] | None
Axes = Mapping[str, Iterable[object]] | None

FORMAT = 1
_MOST_POINTS = 100_000
_LARGEST_FILE = 2**20
_NAMED = ROOT / "configs/sweeps"


@dataclass(frozen=True)
class Spec:
    """Canonical settings and axes. No key is in both."""

    settings: dict[str, Value]
    axes: dict[str, list[Value]]

    def single(self) -> Config:
        """Return the one point of a spec that varies nothing."""
        if self.axes:
            raise InputError(
                f"the spec varies {', '.join(self.axes)}: sweep it, or set each to one value"
            )
        return self.points()[0]

    def points(self) -> list[Config]:
        """Return the checked grid, without the points that only repeat another."""
        count = math.prod(len(values) for values in self.axes.values())
        if count > _MOST_POINTS:
            raise InputError(f"the sweep has {count} points; the limit is {_MOST_POINTS}")
        grid = [
            Config({**self.settings, **dict(zip(self.axes, values, strict=True))})
            for values in itertools.product(*self.axes.values())
        ]
        _rules.check_hosts(grid)
        distinct: dict[tuple[Value, ...], Config] = {}
        for point in map(Config.effective, grid):
            distinct.setdefault(tuple(point[key] for key in self.axes), point)
        for point in distinct.values():
            _rules.check_measurement(point)
        return list(distinct.values())


def parse_settings(settings: Settings) -> dict[str, Value]:
    """Return canonical settings from flat or nested ones."""
    return {key: parse(key, given) for key, given in _flatten(settings or {})}


def resolve(spec: SpecName, settings: Settings = None, vary: Axes = None) -> Spec:
    """Read a spec. `settings` and `vary` replace its value or its axis for a key."""
    base = _read(_locate(spec)) if spec is not None else Spec({}, {})
    fixed, axes = parse_settings(settings), _parse_axes(vary or {})
    if both := fixed.keys() & axes.keys():
        raise InputError(f"{min(both)}: is both set and varied")
    return Spec(
        {key: value for key, value in {**base.settings, **fixed}.items() if key not in axes},
        {key: values for key, values in {**base.axes, **axes}.items() if key not in fixed},
    )


def _locate(spec: str | os.PathLike[str]) -> Path:
    named = {path.stem: path for path in sorted(_NAMED.glob("*.toml"))}
    if Path(spec).is_file():
        return Path(spec)
    if str(spec) in named:
        return named[str(spec)]
    raise InputError(f"{spec}: is neither a file nor a named spec ({', '.join(named)})")


def _read(path: Path) -> Spec:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise InputError(f"a spec is limited to {_LARGEST_FILE} bytes")
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if (version := table.pop("format", FORMAT)) != FORMAT:
            raise InputError(f"format {version!r} is not one that this release reads")
        vary = table.pop("vary", {})
        if not isinstance(vary, dict):
            raise InputError("vary: must be a table of lists")
        settings = {key: _beside(path, key, given) for key, given in _flatten(table)}
        axes = {key: _beside(path, key, given) for key, given in _flatten(vary)}
        return resolve(None, settings, axes)  # type: ignore[arg-type]
    except UnicodeDecodeError:
        raise InputError(f"{path}: a spec must be saved as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def _beside(spec: Path, key: str, given: object) -> object:
    """Take the files that a spec names as relative to the spec."""
    if isinstance(given, list):
        return [_beside(spec, key, item) for item in given]
    if key in PARAMETERS and PARAMETERS[key].kind is FILE and given:
        return spec.parent / Path(str(given)).expanduser()
    return given


def _flatten(table: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    seen = set()
    for key, given in table.items():
        nested = _flatten(given) if isinstance(given, Mapping) else [(None, given)]
        for inner, value in nested:
            name = key if inner is None else f"{key}.{inner}"
            if name in seen:
                raise InputError(f"{name}: is given twice")
            seen.add(name)
            yield name, value


def _parse_axes(vary: Mapping[str, object]) -> dict[str, list[Value]]:
    axes = {}
    for key, values in _flatten(vary):
        parameter(key)
        if isinstance(values, str | bytes) or not isinstance(values, Iterable):
            raise InputError(f"{key}: an axis needs a list of values")
        axes[key] = [parse(key, given) for given in itertools.islice(values, _MOST_POINTS + 1)]
        if not axes[key]:
            raise InputError(f"{key}: an axis needs at least one value")
    return axes
