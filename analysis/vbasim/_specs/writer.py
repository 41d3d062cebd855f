# SPDX-License-Identifier: BSD-3-Clause
"""A spec as the table that its TOML file would hold. reader.py reads it back."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from vbasim._config.keys import parameter
from vbasim._specs.grid import Spec
from vbasim._specs.reader import FORMAT
from vbasim_parameters.kinds import Value


def table(spec: Spec, parts: Sequence[str] = ()) -> dict[str, Any]:
    """With `parts`, only the parts of those names are kept."""
    question = {name: word for name, word in dataclasses.asdict(spec.question).items() if word}
    tables = [
        {"name": head.name, "hosts": list(head.hosts), "x": head.x, "y": list(head.y)}
        | {key: value for key, value in _grid(own).items() if key != "host"}
        for head, own in spec.tables
        if head.name in parts or not parts
    ]
    return {"format": FORMAT, **question, **_grid(spec), **({"part": tables} if tables else {})}


def _written(values: Mapping[str, Value]) -> dict[str, str]:
    return {key: parameter(key).show(value) for key, value in values.items()}


def _grid(spec: Spec) -> dict[str, Any]:
    vary = {key: list(map(parameter(key).show, values)) for key, values in spec.axes.items()}
    seeds = vary.pop("seed") if spec.pools_seeds() else []
    lists = {"seeds": seeds, "vary": vary, "point": list(map(_written, spec.listed))}
    return {**_written(spec.settings), **{name: each for name, each in lists.items() if each}}
