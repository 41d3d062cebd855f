# SPDX-License-Identifier: BSD-3-Clause
"""Puts keys, values and points into words for a plot's titles, axes and legends."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol

from vbasim._config.keys import imported, parameter, split
from vbasim._report import wording
from vbasim._results import metrics
from vbasim_parameters.kinds import DECIMAL, TIME, Choice, Quantity, Value

_MOST_DECIMALS = 3
_LONGEST = 90
_NS_PER_MS = 10**6


class Settings(Protocol):
    """A run's config, or the row of a table."""

    def __getitem__(self, key: str) -> Value: ...

    def applies(self, key: str) -> bool: ...

    def text(self, key: str) -> str: ...


def decapitalised(text: str) -> str:
    return text if text[:2].isupper() else text[:1].lower() + text[1:]


def capitalised(text: str) -> str:
    return text if text.startswith(wording.NEVER_CAPITALISED) else text[:1].upper() + text[1:]


def shortened(text: str, longest: int = _LONGEST) -> str:
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[-half:]}"


def _spelled(name: str) -> str:
    """Turn a name such as `ssd.atc_entries` into "SSD ATC entries"."""
    words = [
        word
        for part in name.split(".")
        for word in ([part] if part in wording.NEVER_CAPITALISED else part.split("_"))
    ]
    return " ".join(filter(None, (wording.SPELLINGS.get(word, word) for word in words))) or name


def of_key(key: str) -> str:
    tenant, plain = split(key)
    words = wording.KEYS.get(plain) or _spelled(plain)
    return f"{words} of {tenant}" if tenant else words


def of_stage(stage: str) -> str:
    return capitalised(wording.STAGES.get(stage) or _spelled(stage))


def units(key: str) -> list[tuple[str, int]]:
    """Return a key's units from the smallest up, each with its size in the smallest."""
    kind = parameter(key).kind
    one = DECIMAL.ONE if kind is DECIMAL else 1
    known = kind.units if isinstance(kind, Quantity) else (("", one),)
    return [("µs" if name == "us" else name, size) for name, size in known]


def _quantity(key: str, value: int) -> str:
    """Use the largest unit that shows the value exactly, so that no two values look alike."""
    for name, size in reversed(units(key)):
        if abs(value) >= size and value * 10**_MOST_DECIMALS % size == 0:
            return f"{Decimal(value) / size:,f} {name}".rstrip()
    return str(value)


def amount(key: str, exported: float) -> str:
    """Show a number of a key's that a result holds. Times under a millisecond stay in its unit."""
    if parameter(key).kind is TIME and exported < _NS_PER_MS:
        return f"{exported:,.10g} ns"
    if parameter(key).kind is DECIMAL or exported % 1:
        return f"{exported:,.6g} {units(key)[0][0]}".rstrip()
    return _quantity(key, int(imported(key, exported)))


def of_study(study: Mapping[str, Any]) -> str:
    """Name the figure of a sensitivity study, with its value."""
    words, _, unit = metrics.title(study["metric"]).removesuffix(")").partition(" (")
    if not study["against"]:
        whose, _, words = words.rpartition(": ")
        figure = f"{decapitalised(words)} of {round(study['figure'], 3):,.6g} {unit}".rstrip()
        return f"{figure} ({whose})" if whose else figure
    key = study["break_even"]
    return f"break-even against {study['against']} ({of_key(key)} {amount(key, study['figure'])})"


def _of_value(config: Settings, key: str) -> str:
    value, kind = config[key], parameter(key).kind
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int) and kind is not DECIMAL:
        return _quantity(key, value)
    if isinstance(kind, Choice):
        return wording.VALUES.get(split(key)[1], {}).get(str(value)) or _spelled(str(value))
    if kind.name in ("file", "files", "directory"):
        return ", ".join(Path(name).name for name in str(value).split(":")) or "none"
    return config.text(key) or "none"


def of_values(configs: Sequence[Settings], key: str) -> dict[Value, str]:
    """Name each value that a key has where it applies, in the order of the configs.

    If two would get one name, as files in different directories can, all are shown as written.
    """
    having = {config[key]: config for config in configs if config.applies(key)}
    names = {value: _of_value(config, key) for value, config in having.items()}
    if len(set(names.values())) < len(names):
        return {value: config.text(key) for value, config in having.items()}
    return names


def of_points(configs: Sequence[Settings], keys: Sequence[str]) -> list[str]:
    """Name each config by those of the keys that apply to it."""
    values = {key: of_values(configs, key) for key in keys}

    def phrase(config: Settings, key: str) -> str:
        name = values[key][config[key]]
        return (
            wording.PHRASES[key].format(name)
            if key in wording.PHRASES
            else f"{of_key(key)}: {name}"
        )

    return [
        capitalised(", ".join(phrase(config, key) for key in keys if config.applies(key)))
        for config in configs
    ]


def titled(subject: str, configs: Sequence[Settings]) -> str:
    """Return a plot's title, which always names the hosts that gave its figures."""
    hosts = " and ".join(sorted(of_values(configs, "host").values()))
    return f"{capitalised(subject)}, on {hosts}" if hosts else capitalised(subject)
