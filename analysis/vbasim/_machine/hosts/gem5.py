# SPDX-License-Identifier: BSD-3-Clause
"""The gem5 host: the user's binary, run on the scripts of configs/gem5."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from vbasim._base.errors import MissingError
from vbasim._base.files import cached, digest
from vbasim._base.places import ROOT, build_directory
from vbasim._base.writing import write_json
from vbasim._config.config import PS_PER_SECOND, Config
from vbasim._machine.guest import image, initrd
from vbasim._machine.guest.job import Job
from vbasim._machine.hosts.base import Host, Simulation, guest_versions, kernel_arguments
from vbasim._machine.hosts.supervise import Supervisor, stall_seconds
from vbasim._machine.occupied import media_files
from vbasim_parameters import hardware
from vbasim_parameters.gem5_release import SUPPORTED
from vbasim_parameters.generate import models_digest

VARIABLE = "VBASIM_GEM5"

_MACHINE_FORMAT = 1
_SCRIPTS = ROOT / "configs/gem5"
_BOOT_SCRIPTS = ("boot.py", "board.py", "devices.py")
_CONSOLE = "board.pc.com_1.device"
_STALL_SECONDS = 300
# fio calibrates its clock for minutes before its first request.
_FIO_STALL_SECONDS = 1200
# WiredTiger calibrates its own by counting to 300 million.
_WIREDTIGER_STALL_SECONDS = 10_800
# All that a guest has seen by the time it has booted.
_BOOT_KEYS = (
    "cpu.cores",
    "cpu.clock",
    "guest.memory",
    "guest.mitigations",
    "iommu.pasids",
    "ssd.capacity",
    "ssd.block_size",
    "ssd.write_cache",
    "ssd.max_transfer",
    "ssd.queues",
)


def write_machine(directory: Path, config: Config, job: Job | None) -> None:
    """Write what the scripts of configs/gem5 read. Booting alone needs no job."""
    if job:
        job.write(directory / "job", config)
    parameters = [p.key for p in hardware.PARAMETERS if not p.hosts]
    machine = {
        "format": _MACHINE_FORMAT,
        "kernel": str(build_directory() / "guest/vmlinux"),
        "kernel_arguments": kernel_arguments(config),
        "initrd": str(initrd.ensure()),
        "image": str(image.ensure(config)) if job else "",
        "job": "job" if job else "",
        "cpu": config["cpu.model"],
        "board": config["gem5.machine"],
        "cores": config["cpu.cores"],
        "clock_hz": config["cpu.clock"],
        "memory_bytes": config["guest.memory"],
        "parameters": {key: config.text(key) for key in parameters},
        **media_files(config, directory),
    }
    write_json(directory / "machine.json", machine)


class Gem5(Host):
    """Boots once per machine, and restores that checkpoint for each run."""

    targets = ("guest",)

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
        board = digest(*sorted(_SCRIPTS.glob("*.py")))
        return {"gem5": self.version, "binary": self._digest, "board": board, **guest_versions()}

    def tsc_hertz(self, config: Config) -> float:
        # gem5 rounds a clock's period to a picosecond.
        return PS_PER_SECOND / int(PS_PER_SECOND / config.number("cpu.clock") + 0.5)

    def simulate(self, simulation: Simulation) -> None:
        write_machine(simulation.directory, simulation.config, simulation.job)
        arguments: list[str | Path] = [".", "--restore", self._checkpoint(simulation)]
        if simulation.save_image:
            arguments += ["--save-image", simulation.save_image]
        self._supervisor(simulation, simulation.directory).run(self._command("run.py", *arguments))

    def _checkpoint(self, simulation: Simulation) -> Path:
        # Every other key has its default, so that no figure depends on which run came first.
        machine = {key: simulation.config[key] for key in _BOOT_KEYS}

        def boot(entry: Path) -> None:
            print("vbasim: booting Linux on gem5 (once)", file=sys.stderr, flush=True)
            write_machine(entry, Config(machine), None)
            command = self._command("boot.py", ".", "checkpoint")
            self._supervisor(simulation, entry).run(command, until="booted")

        defaults = Config(machine)
        scripts = [_SCRIPTS / name for name in _BOOT_SCRIPTS]
        key = digest(
            machine,
            defaults.hardware(),
            kernel_arguments(defaults),
            self._digest,
            guest_versions(),
            *scripts,
        )
        return cached("checkpoints", key, boot, simulation.cancelled) / "checkpoint"

    @staticmethod
    def _supervisor(simulation: Simulation, directory: Path) -> Supervisor:
        auto = _FIO_STALL_SECONDS if simulation.job.has_fio() else _STALL_SECONDS
        auto *= simulation.config.number("cpu.cores")
        if simulation.config.application() == "wiredtiger":
            auto = _WIREDTIGER_STALL_SECONDS
        limit = stall_seconds(simulation.config, auto)
        return Supervisor(directory, _CONSOLE, limit, simulation.cancelled)
