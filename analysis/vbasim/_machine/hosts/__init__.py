# SPDX-License-Identifier: BSD-3-Clause
"""The simulators, which this package sees only as processes and files."""

from collections.abc import Iterable

from vbasim._base.build import build
from vbasim._base.files import digest
from vbasim._base.places import ROOT
from vbasim._base.version import __version__
from vbasim._config.config import Config
from vbasim._machine import inputs, workloads
from vbasim._machine.guest import database
from vbasim._machine.hosts.base import Host
from vbasim._machine.hosts.bench import Bench
from vbasim._machine.hosts.gem5 import Gem5
from vbasim._machine.hosts.qemu import Qemu
from vbasim_parameters.generate import models_digest

_HOSTS: dict[str, type[Host]] = {"qemu": Qemu, "gem5": Gem5, "bench": Bench}


class Hosts:
    """The hosts that some configs need, built and ready."""

    def __init__(self, configs: Iterable[Config], *, fio: bool = False) -> None:
        configs = list(configs)
        self._hosts = {name: _HOSTS[name]() for name in {str(c["host"]) for c in configs}}
        targets = {target for host in self._hosts.values() for target in host.targets}
        targets.update(target for config in configs for target in workloads.targets(config))
        if fio:
            targets.add("fio")
        if any(config["guest.kernel"] == "debug" for config in configs):
            targets.add("debug-kernel")
        build(*sorted(targets))
        self._put: dict[object, dict[str, str]] = {}
        self._versions = {
            name: {"vbasim": __version__, "models": models_digest(ROOT, name), **host.versions()}
            for name, host in self._hosts.items()
        }

    def __getitem__(self, config: Config) -> Host:
        return self._hosts[str(config["host"])]

    def versions(self, config: Config) -> dict[str, str]:
        """Identify all, beside the config, that a run's figures depend on."""
        media = config.media
        loaded = (
            {"media": media.library_digest, "media_config": media.config_digest} if media else {}
        )
        return self._versions[str(config["host"])] | loaded | self._programs(config)

    def files(self, config: Config) -> dict[str, str]:
        """Identify each file that a run takes from this machine, by its role and its name."""
        return inputs.of_the_user(config) | self._guest_files(config)

    def _programs(self, config: Config) -> dict[str, str]:
        files = self._guest_files(config)
        return {"put": digest(files)} if files else {}

    def _guest_files(self, config: Config) -> dict[str, str]:
        targets = workloads.targets(config)
        if not (targets or config.own_workload()):
            return {}
        data = database.ensure(config) if config.application() else None
        key = config.own_workload(), config["workload.put"], data, *targets
        if key not in self._put:
            self._put[key] = inputs.in_the_guest(workloads.job(config), data)
        return self._put[key]
