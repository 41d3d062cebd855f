# SPDX-License-Identifier: BSD-3-Clause
"""Measures an artifact's points again, and compares."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vbasim._commands.run import run_point
from vbasim._commands.sweep import Options, run_sweep
from vbasim._machine import plugins, rules
from vbasim._results import identical, result_file, sweep_table
from vbasim._runs.artifact import manifest
from vbasim._runs.artifact.carried import Artifact
from vbasim._runs.artifact.manifest import Saved
from vbasim._runs.output_folder import OutPath

_MOST_OF_A_POINT = 5


@dataclass(frozen=True, kw_only=True)
class Reproduction:
    """Whether an artifact's figures came out again."""

    identical: bool
    points: int  # how many the artifact has, with the probes of its searches
    differences: list[str]
    # The parts of the simulator that are not those which gave the artifact.
    other_versions: list[str]


def reproduce(
    file: OutPath,
    *,
    out: OutPath | None = None,
    force: bool = False,
    trust: bool = False,
    workers: int | None = None,
    progress: bool = True,
) -> Reproduction:
    """Run the points of a file from `export` again, with the guest that it holds.

    No saved point is reused. `out` gets the files of a run or a sweep. `trust` lets the artifact's
    plug-ins and libraries run on this machine. The other arguments are as for `sweep`.
    """
    plugins.load_named()
    artifact = Artifact(Path(file), trust=trust)
    with tempfile.TemporaryDirectory(prefix="vbasim-") as scratch:
        folder = Path(scratch if out is None else out)
        if artifact.is_sweep:
            options = Options(force=force, workers=workers, progress=progress, cache=False)
            now = run_sweep(artifact.spec, folder, options, artifact.simulators)
        else:
            config = rules.ready(artifact.spec.single())
            now = result_file.to_json(
                run_point(config, artifact.simulators([config]), folder, force=force)
            )
        found: dict[str, Saved] = {
            manifest.point_key(result["config"], artifact.folder): {
                **result,
                "samples": manifest.sample_digests(folder / directory),
            }
            for directory, result in manifest.results_of(now)
        }
    differences = list(_differences(artifact, found, now))
    return Reproduction(
        identical=not differences,
        points=len(artifact.results),
        differences=differences,
        other_versions=_other_versions(artifact, found),
    )


def _differences(artifact: Artifact, found: dict[str, Saved], now: Saved) -> Iterator[str]:
    entries = (*artifact.saved.get("points", ()), *artifact.saved.get("probes", ()))
    names = {
        manifest.point_key(point["result"]["config"]): sweep_table.point_name(point)
        for point in entries
        if point["result"]
    }
    errors = {sweep_table.point_name(p): p["error"] for p in now.get("points", ()) if p["error"]}
    for key, was in artifact.results.items():
        name = names.get(key, "the point")
        if key not in found:
            yield f"{name}: has no result: {errors.get(name, 'it failed, or no search needed it')}"
            continue
        lines = identical.differences(
            {**was, "samples": artifact.points[key]["samples"]}, found[key]
        )
        yield from (f"{name}: {line}" for line in lines[:_MOST_OF_A_POINT])
        if lines[_MOST_OF_A_POINT:]:
            yield f"{name}: and {len(lines) - _MOST_OF_A_POINT} more figures"


def _other_versions(artifact: Artifact, found: dict[str, Saved]) -> list[str]:
    lines = (
        f"{name} was {version}, and is {found[key]['versions'].get(name)}"
        for key, was in artifact.results.items()
        if key in found
        for name, version in was["versions"].items()
        if found[key]["versions"].get(name) != version
    )
    return list(dict.fromkeys(lines))
