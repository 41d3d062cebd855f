# SPDX-License-Identifier: BSD-3-Clause
"""Packs a result or a sweep into one file."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomli_w

from vbasim._base.errors import InputError
from vbasim._base.version import __version__
from vbasim._base.writing import as_json
from vbasim._config.config import Config
from vbasim._machine import plugins, rules
from vbasim._machine.simulators import Simulators
from vbasim._results import compare, layout, result_file, sweep_table
from vbasim._runs.artifact import archive, manifest
from vbasim._runs.artifact.guests import Packer
from vbasim._runs.artifact.inputs import Inputs
from vbasim._runs.artifact.manifest import Saved
from vbasim._runs.output_folder import OutPath
from vbasim._specs import reader, saved_point, writer
from vbasim._specs.grid import Spec


@dataclasses.dataclass(frozen=True)
class _Point:
    config: Config
    result: Saved
    directory: Path


def export(directory: OutPath, *, out: OutPath, force: bool = False) -> Path:
    """Pack the output directory of `run` or `sweep` into the file `out`, and return its path.

    The file has the spec, the results, the inputs and the whole guest. The inputs and the build
    must still be those that gave the results. `force` lets it replace a file.
    """
    plugins.load_named()
    source, target = _saved_file(Path(directory)), Path(out)
    if target.is_dir() or not target.absolute().parent.is_dir():
        raise InputError(f"--out {out}: must name a file in a directory that exists")
    if target.is_file() and target.stat().st_size and not force:
        raise InputError(f"{out} exists; choose another --out, or replace it with --force")
    saved = result_file.read_versioned(source)
    try:
        spec, points = _spec(saved, source), _points(saved, source.parent)
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{source}: is damaged: {error!r}") from None
    simulators = Simulators((point.config for point in points), will_run=False)
    for point in points:
        _require_same_build(point, simulators, source)

    with archive.created(target) as packed:
        inputs = Inputs(spec, [point.config for point in points], packed)
        listed = _manifest(points, simulators, inputs, Packer(packed, inputs.packed))
        listed |= {"kind": "sweep" if "points" in saved else "run", "plug_ins": _plug_ins(packed)}
        packed.add_bytes(manifest.SPEC, tomli_w.dumps(inputs.moved(writer.table(spec))).encode())
        name = sweep_table.FILE if "points" in saved else layout.RESULT
        packed.add_bytes(name, as_json({"format": result_file.FORMAT, **inputs.moved(saved)}))
        packed.add_bytes(manifest.FILE, as_json(listed))
    return target


def _saved_file(given: Path) -> Path:
    names = (sweep_table.FILE, layout.RESULT)
    for file in [given / name for name in names] if given.is_dir() else [given]:
        if file.is_file():
            return file
    raise InputError(f"{given}: holds neither {layout.RESULT} nor {sweep_table.FILE}")


def _spec(saved: dict[str, Any], source: Path) -> Spec:
    if "points" not in saved:
        return reader.of_result(result_file.from_json(saved, source))
    if "spec" not in saved:
        raise InputError(f"{source}: is of an earlier release, which kept no spec; run it again")
    return reader.from_table(result_file.read_versioned(source)["spec"], source)


def _points(saved: Saved, top: Path) -> list[_Point]:
    """A point whose `auto` proved too little ran twice, and so has two guests."""
    found: dict[str, _Point] = {}
    for directory, result in manifest.results_of(saved):
        for auto_keys in (result.get("auto_keys") or (), ()):
            config = rules.ready(Config(saved_point.settings_of(result["config"], auto_keys)))
            key = manifest.point_key(config.exported())
            found[key] = found.get(key) or _Point(config, result, top / directory)
    if not found:
        raise InputError(f"{top}: has no point that finished")
    return list(found.values())


def _require_same_build(point: _Point, simulators: Simulators, source: Path) -> None:
    config, was = point.config, point.result
    now = {"versions": simulators.versions(config), "files": simulators.files(config)}
    if causes := compare.causes(was, {**now, "config": was["config"]}):
        raise InputError(
            f"{source}: was measured with what this machine no longer has ({'; '.join(causes)}); "
            "run it again, and export that"
        )


def _manifest(
    points: Sequence[_Point], simulators: Simulators, inputs: Inputs, packer: Packer
) -> dict[str, Any]:
    guests: list[dict[str, Any]] = []
    numbers: dict[bytes, int] = {}

    def number_of(config: Config) -> int | None:
        if not (guest := simulators.guest(config)):
            return None
        entry = packer.pack(guest)
        if numbers.setdefault(as_json(entry), len(guests)) == len(guests):
            guests.append(entry)
        return numbers[as_json(entry)]

    listed = [
        {
            "config": inputs.moved(point.config.exported()),
            "guest": number_of(point.config),
            "versions": point.result["versions"],
            "files": point.result.get("files") or {},
            "samples": manifest.sample_digests(point.directory),
        }
        for point in points
    ]
    return {"format": result_file.FORMAT, "vbasim": __version__, "points": listed, "guests": guests}


def _plug_ins(packed: archive.Writer) -> list[str]:
    names = []
    for number, file in enumerate(plugins.loaded(), 1):
        names.append(os.path.join(manifest.PLUG_INS, str(number), file.name))
        packed.add_file(names[-1], file)
    return names
