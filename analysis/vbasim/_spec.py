# SPDX-License-Identifier: BSD-3-Clause
"""Specs: TOML files of settings and of axes to vary."""

from __future__ import annotations

import dataclasses
import itertools
import math
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vbasim_parameters.kinds import Value

from . import _rules
from ._config import Config, parse
from ._errors import InputError
from ._keys import PARAMETERS, parameter
from ._kinds import DRIVE_CONFIG, DRIVE_CONFIGS, FILE
from ._parts import Heading, Part, take_heading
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
    # Each has the whole of its settings and axes, those of the spec included.
    tables: Sequence[tuple[Heading, Spec]] = ()

    def overlaid(self, other: Spec) -> Spec:
        """Return the spec with the other's settings and axes in place of its own."""
        settings, axes = {**self.settings, **other.settings}, {**self.axes, **other.axes}
        return Spec(
            {key: value for key, value in settings.items() if key not in other.axes},
            {key: values for key, values in axes.items() if key not in other.settings},
            [(heading, table.overlaid(other)) for heading, table in self.tables],
        )

    def single(self) -> Config:
        """Return the one point of a spec that varies nothing."""
        if self.tables:
            raise InputError("the spec has parts: sweep it")
        if self.axes:
            raise InputError(
                f"the spec varies {', '.join(self.axes)}: sweep it, or set each to one value"
            )
        return self.points()[0]

    def points(self) -> list[Config]:
        """Return the checked grid, without the points that only repeat another."""
        _check_size([self])
        grid = [
            Config({**self.settings, **dict(zip(self.axes, values, strict=True))})
            for values in itertools.product(*self.axes.values())
        ]
        _rules.check_effects(grid)
        distinct: dict[tuple[Value, ...], Config] = {}
        for point in map(Config.effective, grid):
            distinct.setdefault(tuple(point[key] for key in self.axes), point)
        for point in distinct.values():
            _rules.check_measurement(point)
        return list(distinct.values())

    def parts(self, names: Iterable[str]) -> list[Part]:
        """Return the checked parts that the host can run; with `names`, only those."""
        names, known = list(names), list(dict.fromkeys(head.name for head, _ in self.tables))
        for name in names:
            if name not in known:
                raise InputError(
                    f"{name}: is not one of the spec's parts ({', '.join(known) or 'it has none'})"
                )
        _check_size([table for _, table in self.tables])
        found: dict[str, Part] = {}
        for heading, table in self.tables:
            if "host" in table.axes:
                raise InputError("host: cannot be varied in a spec that has parts")
            host = heading.host(table.settings.get("host"))
            if host and heading.name in (names or known):
                part = found.get(heading.name) or Part(heading.name, heading.x, heading.y, (), ())
                configs = [*part.configs, *table.overlaid(Spec({"host": host}, {})).points()]
                found[part.name] = dataclasses.replace(
                    part,
                    axes=list(dict.fromkeys([*part.axes, *table.axes, part.x])),
                    configs=list({config.digest(): config for config in configs}.values()),
                )
        if self.tables and not found:
            hosts = sorted(
                {h for head, _ in self.tables if head.name in (names or known) for h in head.hosts}
            )
            raise InputError(f"host: the parts need it set to {' or '.join(hosts)}")
        return list(found.values())


def _check_size(specs: Sequence[Spec]) -> None:
    count = sum(math.prod(map(len, spec.axes.values())) for spec in specs)
    if count > _MOST_POINTS:
        raise InputError(f"the sweep has {count} points; the limit is {_MOST_POINTS}")


def parse_settings(settings: Settings) -> dict[str, Value]:
    """Return canonical settings from flat or nested ones."""
    return {key: parse(key, given) for key, given in _flatten(settings or {})}


def resolve(spec: SpecName, settings: Settings = None, vary: Axes = None) -> Spec:
    """Read a spec. `settings` and `vary` replace its value or its axis for a key."""
    base = _read(_locate(spec)) if spec is not None else Spec({}, {})
    fixed, axes = parse_settings(settings), _parse_axes(vary or {})
    if both := fixed.keys() & axes.keys():
        raise InputError(f"{min(both)}: is both set and varied")
    return base.overlaid(Spec(fixed, axes))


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
        parts = table.pop("part", [])
        if not (isinstance(parts, list) and all(isinstance(part, dict) for part in parts)):
            raise InputError("part: must be written as [[part]] tables")
        whole = _grid(path, table)
        tables = [(take_heading(part), whole.overlaid(_grid(path, part))) for part in parts]
        return dataclasses.replace(whole, tables=tables)
    except UnicodeDecodeError:
        raise InputError(f"{path}: a spec must be saved as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def _grid(path: Path, table: dict[str, object]) -> Spec:
    vary = table.pop("vary", {})
    if not isinstance(vary, dict):
        raise InputError("vary: must be a table of lists")
    settings = {key: _beside(path, key, given) for key, given in _flatten(table)}
    axes = {key: _beside(path, key, given) for key, given in _flatten(vary)}
    return resolve(None, settings, axes)  # type: ignore[arg-type]


def _beside(spec: Path, key: str, given: object) -> object:
    """Take the files that a spec names as relative to the spec."""
    if isinstance(given, list):
        return [_beside(spec, key, item) for item in given]
    kind = PARAMETERS[key].kind if key in PARAMETERS else None
    if given and (kind is FILE or (kind is DRIVE_CONFIG and str(given) not in DRIVE_CONFIGS)):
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
