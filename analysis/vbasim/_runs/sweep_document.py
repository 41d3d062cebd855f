# SPDX-License-Identifier: BSD-3-Clause
"""Builds the contents of sweep.json from the points that a sweep ran."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from vbasim._config.config import Config
from vbasim._results import metrics, result_file
from vbasim._results.point_folder import Point, place
from vbasim._specs.part_tables import Part


def entries(points: Sequence[Point], varied: Sequence[str]) -> list[dict[str, Any]]:
    """Return the points as sweep.json holds them, with every result whole."""
    return [
        {
            "values": {
                key: point.config.used(key) if point.config.applies(key) else None for key in varied
            },
            "directory": place(point.config),
            "status": point.status,
            "error": point.error,
            "result": result_file.to_json(point.result) if point.result else None,
        }
        for point in points
    ]


def document(points: Sequence[Point], varied: Sequence[str]) -> dict[str, Any]:
    return {"format": result_file.FORMAT, "varied": list(varied), "points": entries(points, varied)}


def document_of_parts(parts: Sequence[tuple[Part, Sequence[Point]]]) -> dict[str, Any]:
    """Return sweep.json for a spec with parts. Every key in which points differ is a column."""
    points = [point for _, members in parts for point in members]
    configs = [point.config for point in points]
    known = dict.fromkeys(key for config in configs for key, _ in config.settings())
    differing = [key for key in known if _differs(configs, key)]
    varied = list(dict.fromkeys([*(key for part, _ in parts for key in part.axes), *differing]))
    whole = document(points, varied)
    extras = [
        {"part": part.name, "metrics": figures}
        for part, members in parts
        for figures in metrics.evaluate(members, part.y)
    ]
    whole["points"] = [entry | extra for entry, extra in zip(whole["points"], extras, strict=True)]
    whole["parts"] = [
        {
            "name": each.name,
            "axes": list(each.axes),
            "x": each.x,
            "metrics": metrics.columns(each.y),
        }
        for each, _ in parts
    ]
    return whole


def _differs(configs: Sequence[Config], key: str) -> bool:
    """A count that is `auto` in all follows from the other keys, and is no column."""
    return len({c[key] for c in configs}) > 1 and len({c.used(key) for c in configs}) > 1


def add_metric(whole: dict[str, Any], name: str) -> None:
    """Give every point and probe a further column."""
    whole["metrics"] = [name]
    for entry in (*whole["points"], *whole["probes"]):
        result = entry["result"] and result_file.from_json(entry["result"])
        entry.setdefault("metrics", {})[name] = result and metrics.figure(result, name)
