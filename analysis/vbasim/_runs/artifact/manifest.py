# SPDX-License-Identifier: BSD-3-Clause
"""What the writer and the reader of an artifact agree on."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from vbasim._base.contents import contents
from vbasim._config import keys
from vbasim._results import layout

FILE = "artifact.json"
SPEC = "spec.toml"
PLUG_INS = "plug-ins"

Saved = Mapping[str, Any]


def point_key(config: Saved, folder: Path | None = None) -> str:
    """Name a result's `config` alike on every machine. `folder` is the unpacked artifact's."""
    values = {
        key: value.replace(f"{folder}/", "") if folder and isinstance(value, str) else value
        for key, value in config.items()
        if keys.split(key)[0]
        or (key in keys.DEFAULTS and value != keys.export(key, keys.DEFAULTS[key]))
    }
    return json.dumps(values, sort_keys=True)


def results_of(saved: Saved) -> Iterator[tuple[str, Saved]]:
    """Yield the results of result.json or of sweep.json, each with its directory."""
    if "points" not in saved:
        yield ".", saved
    for point in (*saved.get("points", ()), *saved.get("probes", ())):
        if point["result"]:
            yield point["directory"], point["result"]


def sample_digests(directory: Path) -> dict[str, str]:
    """Identify the latency of every request, if the result still has them."""
    return {file.name: contents(file) for file in sorted(directory.glob(f"{layout.RAW}/samples*"))}
