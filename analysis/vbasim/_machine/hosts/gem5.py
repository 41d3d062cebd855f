# SPDX-License-Identifier: BSD-3-Clause
"""host=gem5: the user's binary, run on the scripts of configs/gem5."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from vbasim._base.errors import MissingError
from vbasim._base.files import cached, digest
from vbasim._base.places import ROOT, build_directory
from vbasim._base.writing import write_json
from vbasim._config.config import Config
from vbasim._config.units import MIB, PS_PER_SECOND
from vbasim._machine.counts import Stats
from vbasim._machine.effort import Effort
from vbasim._machine.guest import initrd
from vbasim._machine.guest.job import Job, write_job
from vbasim._machine.hosts import population
from vbasim._machine.hosts.base import Simulation
from vbasim._machine.hosts.linux import LinuxHost, kernel_arguments, stall_seconds
from vbasim._machine.hosts.supervise import Supervisor
from vbasim._machine.occupied import media_files
from vbasim_parameters import hardware
from vbasim_parameters.gem5_release import SUPPORTED
from vbasim_parameters.generate import models_digest
from vbasim_parameters.kinds import FREQUENCY, Choice
from vbasim_parameters.parameter import Parameter

VARIABLE = "VBASIM_GEM5"

_MACHINE_FORMAT = 1
_SCRIPTS = ROOT / "configs/gem5"
_BOOT_SCRIPTS = ("boot.py", "board.py", "devices.py")
# No point runs these. Every other script counts, so a new one cannot be forgotten.
_UNUSED_SCRIPTS = ("identify.py", "two_drives.py")
_CONSOLE = "board.pc.com_1.device"
_STALL_SECONDS = 300
# Roughly, on the machine of docs/speed.md: fio's start, and real time over a busy core's.
_START_SECONDS = 200
_SLOWDOWNS = {"atomic": 1500, "timing": 3000, "o3": 16000}
# All that a guest has seen by the time it has booted.
_BOOT_KEYS = (
    "cpu.cores",
    "cpu.clock",
    "guest.memory",
    "guest.mitigations",
    "iommu.pasids",
    "ssd.capacity",
    "ssd.namespaces",
    "ssd.block_size",
    "ssd.write_cache",
    "ssd.max_transfer",
    "ssd.queues",
    "ssd.arbitration",
)


def scripts_digest(folder: Path) -> str:
    """Identify the config scripts that decide a point's figures."""
    return digest(*sorted(file for file in folder.glob("*.py") if file.name not in _UNUSED_SCRIPTS))


def write_machine(
    directory: Path, config: Config, job: Job, arguments: list[str] | None = None
) -> None:
    """Write what the scripts of configs/gem5 read. Booting alone needs no job."""
    if job:
        write_job(directory / "job", job, config)
    parameters = [p for p in hardware.PARAMETERS if not p.hosts]
    machine = {
        "format": _MACHINE_FORMAT,
        "kernel": str(build_directory() / "guest/vmlinux"),
        "kernel_arguments": arguments or kernel_arguments(config),
        "initrd": str(initrd.ensure()),
        "image": str(population.image_of(config)) if job else "",
        "job": "job" if job else "",
        "cpu": config["cpu.model"],
        "board": config["gem5.machine"],
        "cores": config.number("cpu.cores"),
        "clock_hz": config["cpu.clock"],
        "memory_bytes": config["guest.memory"],
        "parameters": {p.key: p.show(config.settled(p.key)) for p in parameters},
        **media_files(config, directory),
    }
    write_json(directory / "machine.json", machine)


class Gem5(LinuxHost):
    """Boots once per machine, and restores that checkpoint for each run."""

    name = "gem5"
    own_bytes = 768 * MIB
    most_cores = 8
    keys = (
        Parameter(
            "cpu.model", Choice(("timing", "o3", "atomic")), "o3", "gem5's CPU for the timed part"
        ),
        Parameter(
            "gem5.machine",
            Choice(("xeon", "small")),
            "xeon",
            "Caches and cores sized as a server's, or the standard library's with no shared cache",
            "the Xeon Gold 5317 of BypassD section 6.1",
        ),
        Parameter(
            "cpu.clock",
            FREQUENCY,
            "3GHz",
            "Clock of the cores, caches and buses",
            "the Xeon Gold 5317 of BypassD section 6.1",
            limits=("500MHz", "10GHz"),
        ),
    )

    def __init__(self) -> None:
        given = os.environ.get(VARIABLE)
        if not given:
            raise MissingError(f"host=gem5 needs {VARIABLE} to name a gem5 binary with our models")
        self._binary = Path(given).absolute()
        if not (self._binary.is_file() and os.access(self._binary, os.X_OK)):
            raise MissingError(f"{VARIABLE}={given} is not an executable file")
        self.version, models = self._identify()
        if models is None:
            raise MissingError(f"{given} was built without EXTRAS={ROOT / 'src'}")
        if models != (ours := models_digest(ROOT, "gem5")):
            raise MissingError(
                f"{given} holds other models ({models}) than this checkout ({ours}); "
                f"rebuild it with EXTRAS={ROOT / 'src'}"
            )
        if self.version != SUPPORTED:
            raise MissingError(f"{given} is gem5 {self.version}; vbasim supports {SUPPORTED}")
        # The user may have changed gem5 itself.
        self._digest = digest(self._binary)

    def _identify(self) -> tuple[str, str | None]:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                output = subprocess.run(
                    self._command("identify.py"),
                    cwd=scratch,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    check=True,
                ).stdout
                identity = json.loads(output.splitlines()[-1])
                return identity["gem5"], identity["models"]
            except (
                OSError,
                subprocess.SubprocessError,
                LookupError,
                TypeError,
                ValueError,
            ) as error:
                raise MissingError(f"{self._binary} does not run as gem5 does: {error}") from None

    def _command(self, script: str, *arguments: str | Path) -> list[str | Path]:
        options = ("--outdir=.", "--listener-mode=off")
        return [self._binary, *options, _SCRIPTS / script, *arguments]

    def versions(self) -> dict[str, str]:
        board = scripts_digest(_SCRIPTS)
        return {"gem5": self.version, "binary": self._digest, "board": board, **super().versions()}

    def tsc_hertz(self, config: Config) -> float:
        # gem5 rounds a clock's period to a picosecond.
        return PS_PER_SECOND / int(PS_PER_SECOND / config.number("cpu.clock") + 0.5)

    def seconds_for(self, config: Config, effort: Effort) -> float:
        return _START_SECONDS + effort.busy_seconds * _SLOWDOWNS[str(config["cpu.model"])]

    def cautions(self, config: Config, stats: Stats) -> Iterator[str]:
        if config["cpu.model"] == "atomic":
            yield "atomic: this CPU never waits for memory, and nothing queues for it"

    def simulate(self, simulation: Simulation) -> None:
        write_machine(simulation.directory, simulation.config, simulation.job)
        arguments: list[str | Path] = [".", "--restore", self._checkpoint(simulation)]
        if simulation.save_image:
            arguments += ["--save-image", simulation.save_image]
        self._supervisor(simulation, simulation.directory).run(self._command("run.py", *arguments))

    def _checkpoint(self, simulation: Simulation) -> Path:
        # Every other key has its default, so that no figure depends on which run came first.
        machine = {key: simulation.config.settled(key) for key in _BOOT_KEYS}
        arguments = kernel_arguments(simulation.config)

        def boot(entry: Path) -> None:
            print("vbasim: booting Linux on gem5 (once)", file=sys.stderr, flush=True)
            write_machine(entry, Config(machine), [], arguments)
            command = self._command("boot.py", ".", "checkpoint")
            self._supervisor(simulation, entry).run(command, until="booted")

        defaults = Config(machine)
        scripts = [_SCRIPTS / name for name in _BOOT_SCRIPTS]
        key = digest(
            machine,
            defaults.hardware(),
            arguments,
            self._digest,
            super().versions()["guest"],
            *scripts,
        )
        return cached("checkpoints", key, boot, simulation.cancelled) / "checkpoint"

    @staticmethod
    def _supervisor(simulation: Simulation, directory: Path) -> Supervisor:
        silence = max(_STALL_SECONDS, *(program.silence_seconds for program in simulation.job))
        auto = silence * simulation.config.number("cpu.cores")
        limit = stall_seconds(simulation.config, auto)
        return Supervisor(directory, _CONSOLE, limit, simulation.cancelled)
