# SPDX-License-Identifier: BSD-3-Clause
"""The simulators, which this package sees only as processes and files."""

from collections.abc import Iterable
from pathlib import Path

from vbasim_parameters.generate import models_digest

from .. import _workloads
from .._build import build
from .._config import Config
from .._files import contents, digest
from .._guest import database
from .._places import ROOT
from .._version import __version__
from .base import Host
from .bench import Bench
from .gem5 import Gem5
from .qemu import Qemu

_HOSTS: dict[str, type[Host]] = {"qemu": Qemu, "gem5": Gem5, "bench": Bench}


class Hosts:
    """The hosts that some configs need, built and ready."""

    def __init__(self, configs: Iterable[Config], *, fio: bool = False) -> None:
        configs = list(configs)
        self._hosts = {name: _HOSTS[name]() for name in {str(c["host"]) for c in configs}}
        targets = {target for host in self._hosts.values() for target in host.targets}
        targets.update(target for config in configs for target in _workloads.targets(config))
        if fio:
            targets.add("fio")
        if any(config["guest.kernel"] == "debug" for config in configs):
            targets.add("debug-kernel")
        build(*sorted(targets))
        common = {"vbasim": __version__, "models": models_digest(ROOT)}
        self._put: dict[object, dict[str, str]] = {}
        self._versions = {name: common | host.versions() for name, host in self._hosts.items()}

    def __getitem__(self, config: Config) -> Host:
        return self._hosts[str(config["host"])]

    def versions(self, config: Config) -> dict[str, str]:
        """Identify all, beside the config, that a run's figures depend on."""
        media = config.media
        loaded = (
            {"media": media.library_digest, "media_config": media.config_digest} if media else {}
        )
        return self._versions[str(config["host"])] | loaded | self._programs(config)

    def _programs(self, config: Config) -> dict[str, str]:
        """Identify the files that join the guest from this machine, libraries included."""
        targets = _workloads.targets(config)
        if not (targets or config.own_workload()):
            return {}
        data = database.ensure(config) if config.application() else None
        key = config.own_workload(), config["workload.put"], data, *targets
        if key not in self._put:
            files = [f for f in _workloads.job(config).files.values() if isinstance(f, Path)]
            self._put[key] = {"put": digest(list(map(contents, files + ([data] if data else []))))}
        return self._put[key]
