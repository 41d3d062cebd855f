# SPDX-License-Identifier: BSD-3-Clause
"""Builds the contents of sweep.json from the points that a sweep ran."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from vbasim._config.config import Config
from vbasim._results import metrics, result_file
from vbasim._results.point_folder import Point, place
from vbasim._specs.part_tables import Part


def document(
    points: Sequence[Point], varied: Sequence[str], findings: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """Return the contents of sweep.json, which holds every result whole."""
    return {
        "format": result_file.FORMAT,
        "varied": list(varied),
        "findings": list(findings),
        "points": [
            {
                "values": {
                    key: point.config.used(key) if point.config.applies(key) else None
                    for key in varied
                },
                "directory": place(point.config),
                "status": point.status,
                "error": point.error,
                "result": result_file.to_json(point.result) if point.result else None,
            }
            for point in points
        ],
    }


def document_of_parts(parts: Sequence[tuple[Part, Sequence[Point]]]) -> dict[str, Any]:
    """Return sweep.json for a spec with parts. Every key in which points differ is a column."""
    points = [point for _, members in parts for point in members]
    configs = [point.config for point in points]
    known = dict.fromkeys(key for config in configs for key, _ in config.settings())
    differing = [key for key in known if _differs(configs, key)]
    varied = list(dict.fromkeys([*(key for part, _ in parts for key in part.axes), *differing]))
    whole = document(points, varied, [])
    extras = [
        {"part": part.name, "metrics": figures}
        for part, members in parts
        for figures in metrics.evaluate(members, part.y)
    ]
    whole["points"] = [entry | extra for entry, extra in zip(whole["points"], extras, strict=True)]
    whole["parts"] = [
        {"name": part.name, "axes": list(part.axes), "metrics": metrics.columns(part.y)}
        for part, _ in parts
    ]
    return whole


def _differs(configs: Sequence[Config], key: str) -> bool:
    """A count that is `auto` in all follows from the other keys, and is no column."""
    return len({c[key] for c in configs}) > 1 and len({c.used(key) for c in configs}) > 1
