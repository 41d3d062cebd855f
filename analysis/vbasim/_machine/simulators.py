# SPDX-License-Identifier: BSD-3-Clause
"""The hosts that some runs need, built and ready, and what each run takes from this machine."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from threading import Event

from vbasim._base import libraries
from vbasim._base.build import build
from vbasim._base.contents import contents
from vbasim._base.files import digest
from vbasim._base.places import ROOT, build_directory
from vbasim._base.version import __version__
from vbasim._config.config import Config
from vbasim._machine import hosts, kernels, paths, plugins, workloads
from vbasim._machine.guest import initrd, job, packages
from vbasim._machine.guest.inputs import Guest
from vbasim._machine.hosts.base import Host
from vbasim._machine.parts import Part
from vbasim._machine.virtual import disks, tools
from vbasim._results.result_file import SYSTEM
from vbasim_parameters.generate import models_digest

_LONG_SECONDS = 60
_UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "s": 1, "ms": 1e-3, "µs": 1e-6}


def _duration(seconds: float) -> str:
    unit = next((name for name, length in _UNITS.items() if seconds >= 2 * length), "µs")
    return f"{seconds / _UNITS[unit]:,.0f} {unit}"


def parts_of(config: Config) -> set[type[Part]]:
    """Return a run's host, and its tenants' paths, workloads and disks."""
    chosen = (of(tenant) for tenant in config.tenants for of in (paths.of, workloads.of, disks.of))
    return {hosts.kind_of(config), *map(type, chosen)}


class Simulators:
    """Making it builds whatever is out of date. `targets` are further ones for SCons."""

    def __init__(
        self, configs: Iterable[Config], targets: Iterable[str] = (), *, will_run: bool = True
    ) -> None:
        configs = list(configs)
        assert all(config.knows_capacity() for config in configs), "see loaded_media.opened"
        self._hosts = {kind.name: kind() for kind in set(map(hosts.kind_of, configs))}
        for config in configs:
            self[config].require(config)
        if wanted := {*targets, *(target for c in configs for target in self._targets(c))}:
            if tools.TARGET in wanted:
                tools.unpack()
            build(*sorted(wanted))
        self._versions = {
            name: {"vbasim": __version__, "models": models_digest(ROOT, name), **host.versions()}
            | self._guest_versions(host)
            for name, host in self._hosts.items()
        }
        self._guest_files: dict[object, dict[str, str]] = {}
        self._foretell(configs if will_run else ())

    def _targets(self, config: Config) -> Iterable[str]:
        return self[config].targets(config)

    def _guest_versions(self, host: Host) -> dict[str, str]:
        return host.guest_versions()

    def _foretell(self, configs: Sequence[Config]) -> None:
        """Say how long the longest of the points will take, where its workload has a guess."""
        guesses = [
            (seconds, tenant, effort)
            for config in configs
            for tenant in config.tenants
            if not tenant["background"] and (effort := workloads.of(tenant).effort())
            if (seconds := self[config].seconds_for(config, effort))
        ]
        if guesses:
            seconds, tenant, effort = max(guesses, key=lambda guess: guess[0])
            what = "the longest point has" if len(configs) > 1 else "the run has"
            advice = f"; {effort.advice}" if effort.advice and seconds > _LONG_SECONDS else ""
            said = (
                f"{what} about {float(f'{effort.requests:.2g}'):,.0f} requests in "
                f"{_duration(effort.seconds)} of the guest's time, and takes roughly "
                f"{_duration(seconds)} to simulate{advice}"
            )
            print(f"vbasim: {tenant.about(said)}", file=sys.stderr, flush=True)

    def __getitem__(self, config: Config) -> Host:
        return self._hosts[str(config["host"])]

    def guest(self, config: Config, cancelled: Event | None = None) -> Guest | None:
        """Gather what a point's simulator takes in."""
        return self[config].guest(config, self[config].job(config), cancelled)

    def versions(self, config: Config) -> dict[str, str]:
        """Identify the build that a run's figures depend on: the `versions` of its result."""
        versions = dict(self._versions[str(config["host"])])
        if media := config.media:
            versions |= {"media": media.library_digest, "media_config": media.config_digest}
        if files := self._in_the_guest(config):
            versions["put"] = digest(files)
        return versions

    def files(self, config: Config) -> dict[str, str]:
        """Identify each file that a run takes from this machine: the `files` of its result."""
        files = config.input_files() | self._in_the_guest(config)
        if config.media and config.media.config:
            files[f"ssd.config {config.media.config.name}"] = config.media.config_digest
        sources = {file for part in parts_of(config) for file in part.source_files()}
        return files | {
            f"plug-in {f.name}": held for f, held in plugins.loaded().items() if f in sources
        }

    def _in_the_guest(self, config: Config) -> dict[str, str]:
        """Identify the programs and libraries beyond the RAM disk, and files such as a database."""
        # The models' parameters decide none of these, so a sweep over them looks only once.
        hardware = config.hardware()
        key = tuple((name, config[name]) for name in config.changed() if name not in hardware)
        if key not in self._guest_files:
            found = {
                f"{SYSTEM} {name}": held
                for tenant in config.tenants
                for name, held in workloads.of(tenant).made_files().items()
            }
            for tenant in config.tenants:
                workload = workloads.of(tenant)
                for name, held in workload.inputs().items():
                    found[tenant.about(f"{workload.key} {name}")] = held
            programs = self[config].job(config)
            if wanted := job.packages_of(programs):
                found[f"{SYSTEM} packages"] = packages.versions(wanted)
            if config.has_guest() and (name := kernels.of(config)):
                kernel = initrd.kernel_directory(name)
                found |= {f"{SYSTEM} {n}": contents(kernel / n) for n in ("bzImage", "vbasim.ko")}
            for machine in (programs, *([each.inner] for each in programs if each.inner)):
                found |= self._programs(machine)
            self._guest_files[key] = found
        return self._guest_files[key]

    def _programs(self, programs: job.Job) -> dict[str, str]:
        # Finding a program's libraries is slow, and most points of a sweep have the same program.
        named = (file for each in programs for file in (*each.put, *each.files.values()))
        key = frozenset(file for file in named if isinstance(file, Path))
        if key not in self._guest_files:
            self._guest_files[key] = {
                f"{_role(name, file)} {Path(name).name}": contents(file)
                for name, file in job.files(programs).items()
                if isinstance(file, Path) and not _is_in_a_folder(name)
            }
        return self._guest_files[key]


def _is_in_a_folder(name: str) -> bool:
    """workload.put identifies a directory as a whole."""
    return name.startswith("/opt/") and name.count("/") > 2


def _role(name: str, file: Path) -> str:
    is_ours = name.startswith(f"{tools.FOLDER}/") or file.is_relative_to(
        build_directory() / "guest"
    )
    is_system = is_ours or libraries.is_system(file)
    return SYSTEM if is_system else "workload.put"
