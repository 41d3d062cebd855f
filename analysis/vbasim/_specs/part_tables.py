# SPDX-License-Identifier: BSD-3-Clause
"""The [[part]] tables of a spec: several grids in one sweep, each with its own figures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from vbasim._base.errors import InputError
from vbasim._config.config import Config
from vbasim._config.keys import parameter, parse
from vbasim._results.metrics import METRICS, STACKED, split

_ON_REQUEST = "gem5"


@dataclass(frozen=True)
class Heading:
    """What a [[part]] table says beside its settings and axes."""

    name: str
    hosts: tuple[str, ...]
    x: str
    y: tuple[str, ...]

    def host(self, chosen: object) -> str | None:
        """Return the host that it runs on, or None if it is left out."""
        if chosen is None:
            return next((host for host in self.hosts if host != _ON_REQUEST), None)
        return str(chosen) if chosen in self.hosts else None


@dataclass(frozen=True)
class Part:
    """The points of all tables of one name."""

    name: str
    x: str
    y: Sequence[str]
    axes: Sequence[str]
    configs: Sequence[Config]


def _words(table: dict[str, object], key: str, default: list[str]) -> tuple[str, ...]:
    given = table.pop(key, default)
    if not (isinstance(given, list) and given and all(isinstance(word, str) for word in given)):
        raise InputError(f"part.{key}: must be a list of words")
    return tuple(given)


def take_heading(table: dict[str, object]) -> Heading:
    """Remove a part's own fields from its table, and return them."""
    name, x = table.pop("name", None), table.pop("x", None)
    if not (isinstance(name, str) and name and name.isprintable() and isinstance(x, str)):
        raise InputError("part: each needs a name, and as x the key to plot against")
    if "host" in table:
        raise InputError(f"part {name}: lists its hosts as hosts = [...]")
    hosts = _words(table, "hosts", ["qemu", "gem5", "bench"])
    y = _words(table, "y", ["latency_mean_ns"])
    for word in y:
        if word != STACKED and split(word)[1] not in METRICS:
            raise InputError(f"part.y: {word!r} is not one of {', '.join([*METRICS, STACKED])}")
    return Heading(name, tuple(str(parse("host", host)) for host in hosts), parameter(x).key, y)
