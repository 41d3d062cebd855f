# SPDX-License-Identifier: BSD-3-Clause
"""The simulators, which this package sees only as processes and files. Each has a file here."""

from vbasim._config.config import Config
from vbasim._machine.hosts.base import Host
from vbasim._machine.parts import discover

discover(__name__, __path__)


def kind_of(config: Config) -> type[Host]:
    return Host.known[str(config["host"])]
