# SPDX-License-Identifier: BSD-3-Clause
"""host=qemu: each core's clock counts its instructions and its waits, so runs repeat exactly."""

from pathlib import Path

from vbasim._base import debian
from vbasim._base.errors import MissingError
from vbasim._base.places import build_directory
from vbasim._config.config import Config
from vbasim._config.units import MIB
from vbasim._machine import virtual
from vbasim._machine.effort import Effort
from vbasim._machine.guest import boot
from vbasim._machine.guest.inputs import Contents, Guest
from vbasim._machine.guest.job import write_job
from vbasim._machine.hosts import qemu_costs
from vbasim._machine.hosts.base import Simulation
from vbasim._machine.hosts.linux import LinuxHost, kernel_arguments, stall_seconds
from vbasim._machine.hosts.supervise import Supervisor
from vbasim._machine.occupied import media_files
from vbasim._machine.virtual import machines
from vbasim._results.result_file import TIMING
from vbasim_parameters.kinds import Choice
from vbasim_parameters.parameter import Parameter

_CONSOLE = "console.log"
# These vector instructions let the C library copy 32 bytes a step, as on the paper's Xeon.
_CPU = "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+xsave,+xsaveopt,+avx,+avx2"
# For virtual machines and for encryption, as on NVMetro's Xeon.
_CPU_FOR_VMS = f"{_CPU},+svm,+npt,+vgif,+aes"
_FIRST_SLOT = 6
# Any more RAM lies above 4 GiB.
_MOST_LOW_RAM = 3 * 2**30
_STALL_SECONDS = 20
_DEBUG_STALL_SECONDS = 200
# Starting processes on many cores takes long, and does no I/O.
_CORES_PER_STALL = 4
# Roughly, on the machine of docs/speed.md. Cores that are awake together run in rounds.
_BOOT_SECONDS, _BOOT_SECONDS_PER_CORE, _BOOT_SECONDS_PER_VM = 3, 0.3, 7
_SECONDS_PER_REQUEST = 20e-6
_SLOWDOWN, _IN_ROUNDS = 10, 3
_FIRMWARE = ("bios-256k.bin", "linuxboot_dma.bin", "kvmvapic.bin")
_FIRMWARE_DIRECTORIES = ("/usr/share/seabios", "/usr/share/qemu")


def _firmware() -> dict[str, Path]:
    files = (debian.file(f"{d}/{name}") for name in _FIRMWARE for d in _FIRMWARE_DIRECTORIES[::-1])
    return {file.name: file for file in files if file.exists()}


def missing_firmware() -> list[str]:
    """Return the names of the firmware files that are not installed."""
    return [name for name in _FIRMWARE if name not in _firmware()]


def _ram(config: Config) -> int:
    return config.number("guest.memory") + machines.further_bytes(config)


def _escaped(value: object) -> str:
    return str(value).replace(",", ",,")


class Qemu(LinuxHost):
    """Runs the guest on our build of QEMU."""

    name = "qemu"
    own_bytes = 256 * MIB
    own_targets = ("qemu",)
    cpu_keys = ("qemu.profile", "qemu.instruction_rate")
    kernel_name = "bzImage"
    keys = (
        *qemu_costs.KEYS,
        Parameter(
            "guest.kernel",
            Choice(("default", "throttling", "debug")),
            "default",
            "throttling adds the block layer's control groups and writeback throttling; "
            "debug, which is for exec, adds lockdep and KASAN",
        ),
    )

    def __init__(self) -> None:
        if missing := missing_firmware():
            raise MissingError(f"QEMU's firmware {missing[0]} is missing; see `vbasim doctor`")

    @classmethod
    def check_timing(cls, config: Config) -> None:
        if config["guest.kernel"] == "debug":
            raise config.refusal("guest.kernel", "its times would mean nothing; use it with exec")

    @classmethod
    def firmware(cls) -> list[Path]:
        return list(_firmware().values())

    def versions(self) -> dict[str, str]:
        release = (build_directory() / "qemu.version").read_text().strip()
        return {"qemu": release, TIMING: qemu_costs.TIMING_MODEL}

    def tsc_hertz(self, config: Config) -> float:
        return boot.instruction_rate(config)

    def seconds_for(self, config: Config, effort: Effort) -> float:
        cores = config.number("cpu.cores")
        slowdown = _SLOWDOWN * (_IN_ROUNDS if effort.busy_seconds > effort.seconds else 1)
        start = _BOOT_SECONDS + _BOOT_SECONDS_PER_CORE * cores
        start += _BOOT_SECONDS_PER_VM * len(machines.tenants_of(config))
        return start + effort.busy_seconds * slowdown + effort.requests * _SECONDS_PER_REQUEST

    def simulate(self, simulation: Simulation) -> None:
        config, guest = simulation.config, simulation.guest
        assert guest is not None
        write_job(simulation.directory / "job", guest.job)
        auto = _DEBUG_STALL_SECONDS if config["guest.kernel"] == "debug" else _STALL_SECONDS
        shares = max(1, config.number("cpu.cores") / _CORES_PER_STALL)
        limit = stall_seconds(config, auto * (shares + len(machines.tenants_of(config))))
        supervisor = Supervisor(simulation.directory, _CONSOLE, limit, simulation.cancelled)
        supervisor.run(self._command(simulation, guest))

    def _command(self, simulation: Simulation, guest: Guest) -> list[str]:
        config = simulation.config
        cores = config.number("cpu.cores")
        options = {
            "-machine": f"{boot.MACHINE},max-ram-below-4g={_MOST_LOW_RAM}",
            "-accel": "tcg,thread=single",
            "-cpu": _CPU_FOR_VMS if virtual.is_used(config) else _CPU,
            "-smp": f"sockets=1,cores={cores}",
            "-m": f"{_ram(config) // MIB}M",
            "-icount": "shift=0,sleep=off",
            "-rtc": "base=2020-01-01,clock=vm",
            "-seed": 1,
            "-display": "none",
            "-serial": f"file:{_CONSOLE}",
            "-kernel": guest.kernel,
            "-initrd": guest.initrd,
            "-append": " ".join(kernel_arguments(config) + boot.on_qemu(config, cores)),
        }
        command = [str(build_directory() / "qemu-system-x86_64")]
        command += ["-nodefaults", "-no-user-config", "-no-reboot"]
        folders = dict.fromkeys(file.parent for file in guest.firmware)
        for option, value in [*options.items(), *(("-L", folder) for folder in folders)]:
            command += [option, str(value)]
        for number, contents in enumerate(guest.drives):
            command += ["-device", self._drive(simulation, number, contents)]
        for device in machines.devices(config):
            command += ["-device", device]
        return command

    def _drive(self, simulation: Simulation, number: int, contents: Contents) -> str:
        """Return a -device. The first gives the machine's properties; the others' are ignored."""
        config, rate = simulation.config, boot.instruction_rate(simulation.config)
        media = media_files(config, simulation.directory, number, contents.occupied)
        saved = simulation.save_image if number == config.tenants[0].drive else None
        properties = {
            "addr": f"{_FIRST_SLOT + number:x}",
            "instruction-rate": rate,
            **qemu_costs.properties(config),
            "low-ram": min(_ram(config), _MOST_LOW_RAM),
            "high-ram": max(_ram(config) - _MOST_LOW_RAM, 0),
            "job": "job",
            "out": ".",
            **({"image": contents.image} if contents.image else {}),
            **({"save-image": saved} if saved else {}),
            **{name.replace("_", "-"): path for name, path in media.items()},
            **config.hardware(),
        }
        return ",".join(["vbasim", *(f"{k}={_escaped(value)}" for k, value in properties.items())])
