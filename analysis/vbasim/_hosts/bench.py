# SPDX-License-Identifier: BSD-3-Clause
"""The host with no guest."""

from .._config import Config
from .._files import digest
from .._guest.job import generator_arguments
from .._occupied import media_files
from .._places import build_directory
from .base import Host, Simulation
from .supervise import Supervisor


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
        settings = [f"{key}={int(value)}" for key, value in (config.hardware() | software).items()]
        settings += map("=".join, media_files(config, simulation.directory).items())
        supervisor = Supervisor(simulation.directory, None, None, simulation.cancelled)
        supervisor.run([self._binary, *generator_arguments(config, "."), *settings])

    def tsc_hertz(self, config: Config) -> float:
        return float("inf")
