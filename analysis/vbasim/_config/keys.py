# SPDX-License-Identifier: BSD-3-Clause
"""The register of keys.

It starts with the models' parameters. Each path, workload and host adds its own keys when its
file is imported.
"""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from vbasim._base.errors import InputError
from vbasim._config.units import PS_PER_NS
from vbasim_parameters import hardware
from vbasim_parameters.kinds import TIME, Choice, Value
from vbasim_parameters.parameter import Parameter

Exported = bool | int | float | str

PARAMETERS: dict[str, Parameter] = {}
# In the order in which results and the manual list the keys.
DEFAULTS: dict[str, Value] = {}
# For a key such as `path`: each of its words, with the word itself and the families that it is of.
# A parameter's `paths` and `hosts` may name either.
_FAMILIES: dict[str, dict[str, frozenset[str]]] = {}


def declare(*parameters: Parameter) -> None:
    """Add keys."""
    for declared in parameters:
        if declared.key in PARAMETERS:
            raise InputError(f"{declared.key}: the key is declared twice")
        choice = isinstance(declared.kind, Choice)
        # The part that is the default of a choice may offer itself later.
        DEFAULTS[declared.key] = declared.default if choice else declared.parse(declared.default)
        PARAMETERS[declared.key] = declared
    for key in sorted(DEFAULTS, key=lambda key: ("." in key, key)):
        DEFAULTS[key] = DEFAULTS.pop(key)


def offer(key: str, word: str, families: Iterable[str] = ()) -> None:
    """Add a word to the choices of a key."""
    declared = PARAMETERS[key]
    assert isinstance(declared.kind, Choice)
    if word in declared.kind.words:
        raise InputError(f"{key}={word}: the name is taken")
    words = sorted([*declared.kind.words, word], key=lambda each: (each != declared.default, each))
    PARAMETERS[key] = dataclasses.replace(declared, kind=Choice(tuple(words)))
    _FAMILIES.setdefault(key, {})[word] = frozenset({word, *families})


def is_of(key: str, word: Value, families: Iterable[str]) -> bool:
    """Say whether a word of `key` is one of these, or belongs to one of these families."""
    return not _FAMILIES[key][str(word)].isdisjoint(families)


def members(key: str, families: tuple[str, ...]) -> tuple[str, ...]:
    """Return the words of `key` that are of these families."""
    choice = PARAMETERS[key].kind
    assert isinstance(choice, Choice)
    return tuple(word for word in choice.words if is_of(key, word, families))


def parameter(key: object) -> Parameter:
    """Return a key's declaration, or refuse the key and suggest the nearest."""
    if key in PARAMETERS:
        return PARAMETERS[str(key)]
    name = str(key).lower()
    near = [known for known in DEFAULTS if known.endswith(f".{name}")]
    near = near or difflib.get_close_matches(name, PARAMETERS, n=1, cutoff=0.7)
    hint = f"did you mean {near[0]}?" if near else "`vbasim params` lists the keys"
    raise InputError(f"{key}: unknown key; {hint}")


def parse(key: object, given: object) -> Value:
    """Return the canonical value of a setting."""
    declared = parameter(key)
    try:
        return declared.parse(given)
    except ValueError as error:
        raise InputError(str(error)) from None


def export(key: str, value: Value) -> Exported:
    """Return a value as results hold it: times are in nanoseconds."""
    if PARAMETERS[key].kind is not TIME or isinstance(value, str):
        return value
    return value // PS_PER_NS if value % PS_PER_NS == 0 else value / PS_PER_NS


@dataclass(frozen=True, kw_only=True)
class Key:
    """A key's description. Values are written as they would be on the command line."""

    name: str
    type: str
    default: str
    range: str
    description: str
    source: str
    hosts: tuple[str, ...]  # those on which it has an effect; empty for all
    paths: tuple[str, ...]  # likewise


def params() -> list[Key]:
    """Describe every key."""
    return [_describe(PARAMETERS[key]) for key in DEFAULTS]


def _describe(declared: Parameter) -> Key:
    kind = declared.kind
    values = ", ".join(kind.words) if isinstance(kind, Choice) else declared.range()
    return Key(
        name=declared.key,
        type=kind.name,
        default=declared.default,
        range=values + (f", or {declared.keyword}" if declared.keyword else ""),
        description=declared.description,
        source=declared.source,
        hosts=members("host", declared.hosts),
        paths=members("path", declared.paths),
    )


declare(*hardware.PARAMETERS)
