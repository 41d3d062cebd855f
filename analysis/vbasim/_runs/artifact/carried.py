# SPDX-License-Identifier: BSD-3-Clause
"""An artifact that has been unpacked, and simulators that take their guests from it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from threading import Event
from typing import Any

from vbasim._base.contents import contents
from vbasim._base.errors import InputError, RunError
from vbasim._base.files import cached
from vbasim._config import keys
from vbasim._config.config import Config
from vbasim._machine import plugins
from vbasim._machine.fio import portable
from vbasim._machine.guest.inputs import Guest
from vbasim._machine.hosts.base import Host
from vbasim._machine.simulators import Simulators
from vbasim._results import layout, result_file, sweep_table
from vbasim._runs.artifact import archive, guests, inputs, manifest
from vbasim._specs import reader
from vbasim._specs.grid import Spec

_LARGEST_SPEC = 2**26
# These identify what travels. The others are of the machine that simulates.
_CARRIED_VERSIONS = ("linux", "guest", "image", "put")


class Artifact:
    """Making it checks all that the archive says. Nothing of it runs outside a guest, untrusted."""

    def __init__(self, file: Path, *, trust: bool) -> None:
        if not file.is_file():
            raise InputError(f"{file}: is not a file")
        self.digest = contents(file)
        self.folder = cached(
            "artifacts", self.digest, lambda to: archive.unpack(file, to.resolve())
        )
        self.folder = self.folder.resolve()
        try:
            self._read(trust=trust)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            cause = error if isinstance(error, InputError) else f"it is damaged: {error!r}"
            raise InputError(f"{file}: {cause}") from None

    def _file(self, name: str) -> Path:
        return archive.inside(self.folder, name)

    def _read(self, *, trust: bool) -> None:
        listed = result_file.read_versioned(self._file(manifest.FILE))
        self.is_sweep = listed["kind"] == "sweep"
        saved = sweep_table.FILE if self.is_sweep else layout.RESULT
        self.saved = result_file.read_versioned(self._file(saved))
        for name in listed["plug_ins"]:
            _require(trust, name)
            plugins.load_plugin(self._file(name))
        self.spec = reader.read(self._file(manifest.SPEC), _LARGEST_SPEC)
        for name in _code_for_the_host(self.spec, self.folder):
            _require(trust, name)
        unpacked = [guests.unpacked(entry, self.folder) for entry in listed["guests"]]
        self.points = {
            manifest.point_key(point["config"]): {
                "guest": None if point["guest"] is None else unpacked[point["guest"]],
                **{field: dict(point[field]) for field in ("versions", "files", "samples")},
            }
            for point in listed["points"]
        }
        self.results = {
            manifest.point_key(result["config"]): result
            for _, result in manifest.results_of(self.saved)
        }
        if not (self.results and self.results.keys() <= self.points.keys()):
            raise InputError("it lacks the results of its points")

    def simulators(self, configs: Sequence[Config]) -> Simulators:
        return _Carried(configs, self)


def _require(trust: bool, name: str) -> None:
    if not trust:
        raise InputError(
            f"its {name} would run on this machine, outside any guest; --trust allows that"
        )


def _code_for_the_host(spec: Spec, folder: Path) -> Iterator[str]:
    """Yield the inputs that can run code here. Raise InputError for any from outside the folder."""
    pairs = list(spec.every_value())
    variables = [str(value) for key, value in pairs if keys.split(key)[1] == "workload.environment"]
    for key, value in pairs:
        for path in inputs.paths_of(key, value):
            name = str(archive.inside(folder, str(path)).relative_to(folder))
            is_job = keys.split(key)[1] == "workload.fio"
            if inputs.is_library(key) or (is_job and portable.acts_when_read(path, variables)):
                yield name


class _Carried(Simulators):
    """It builds the simulators alone."""

    def __init__(self, configs: Sequence[Config], artifact: Artifact) -> None:
        self._artifact = artifact
        super().__init__(configs)

    def _targets(self, config: Config) -> Iterable[str]:
        return self[config].own_targets

    def _guest_versions(self, host: Host) -> dict[str, str]:
        return {"artifact": self._artifact.digest}

    def _point(self, config: Config) -> dict[str, Any]:
        key = manifest.point_key(config.exported(), self._artifact.folder)
        return self._artifact.points.get(key, {"guest": None, "versions": {}, "files": {}})

    def guest(self, config: Config, cancelled: Event | None = None) -> Guest | None:
        guest: Guest | None = self._point(config)["guest"]
        if config.has_guest() and not guest:
            raise RunError("the artifact has no guest for this point")
        return guest

    def _in_the_guest(self, config: Config) -> dict[str, str]:
        return {}

    def versions(self, config: Config) -> dict[str, str]:
        carried = self._point(config)["versions"]
        return super().versions(config) | {k: carried[k] for k in _CARRIED_VERSIONS if k in carried}

    def files(self, config: Config) -> dict[str, str]:
        return dict(self._point(config)["files"])
