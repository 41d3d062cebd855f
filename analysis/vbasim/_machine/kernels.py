# SPDX-License-Identifier: BSD-3-Clause
"""Which kernel a guest boots. Its virtual machines boot the same one."""

from vbasim._config.config import Config
from vbasim._config.values import LAYERED
from vbasim._machine import paths


def of(config: Config) -> str:
    """Name the kernel by its further files of guest/kernel. The usual one has no name."""
    has_layers = any(each.has(LAYERED) or paths.of(each).runs_functions for each in config.tenants)
    extras = ["vm"] if has_layers else []
    if config["guest.kernel"] != "default":
        extras.append(str(config["guest.kernel"]))
    return "-".join(extras)
