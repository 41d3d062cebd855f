# SPDX-License-Identifier: BSD-3-Clause
"""The host with no guest."""

from vbasim._base.files import digest
from vbasim._base.places import build_directory
from vbasim._config.config import Config
from vbasim._machine.guest.job import generator_arguments
from vbasim._machine.hosts.base import Host, Simulation
from vbasim._machine.hosts.supervise import Supervisor
from vbasim._machine.occupied import media_files


class Bench(Host):
    """Times the hardware alone."""

    targets = ("bench",)

    def __init__(self) -> None:
        self._binary = build_directory() / "vbasim-bench"

    def versions(self) -> dict[str, str]:
        return {"bench": digest(self._binary)}

    def simulate(self, simulation: Simulation) -> None:
        config = simulation.config
        software = {
            "channels": config["path"] == "moneta",
            "raw": config["path"] == "raw",
            "interrupts": config["moneta.completion"] != "dma",
            "merges": config["moneta.merge"],
        }
        settings = [f"{key}={value}" for key, value in config.hardware().items()]
        settings += [f"{key}={int(value)}" for key, value in software.items()]
        settings += map("=".join, media_files(config, simulation.directory).items())
        supervisor = Supervisor(simulation.directory, None, None, simulation.cancelled)
        supervisor.run([self._binary, *generator_arguments(config, "."), *settings])

    def tsc_hertz(self, config: Config) -> float:
        return float("inf")
