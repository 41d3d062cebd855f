# SPDX-License-Identifier: BSD-3-Clause
"""The simulators, which this package sees only as processes and files."""

from collections.abc import Iterable

from vbasim_parameters.generate import models_digest

from .._build import build
from .._config import Config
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
        if fio or any(config["workload.fio"] for config in configs):
            targets.add("fio")
        if any(config["guest.kernel"] == "debug" for config in configs):
            targets.add("debug-kernel")
        build(*sorted(targets))
        common = {"vbasim": __version__, "models": models_digest(ROOT)}
        self._versions = {name: common | host.versions() for name, host in self._hosts.items()}

    def __getitem__(self, config: Config) -> Host:
        return self._hosts[str(config["host"])]

    def versions(self, config: Config) -> dict[str, str]:
        """Identify all, beside the config, that a run's figures depend on."""
        media = config.media
        loaded = (
            {"media": media.library_digest, "media_config": media.config_digest} if media else {}
        )
        return self._versions[str(config["host"])] | loaded
