# SPDX-License-Identifier: BSD-3-Clause
"""The QEMU host: one instruction per tick of a virtual clock, so runs repeat exactly."""

from pathlib import Path

from vbasim._base.errors import MissingError
from vbasim._base.files import digest
from vbasim._base.places import ROOT, build_directory
from vbasim._config.config import Config
from vbasim._machine.guest import image, initrd
from vbasim._machine.hosts.base import Host, Simulation, guest_versions, kernel_arguments
from vbasim._machine.hosts.supervise import Supervisor, stall_seconds
from vbasim._machine.occupied import media_files

_CONSOLE = "console.log"
# With the paper's Xeon's vectors, as far as QEMU has them, the C library copies 32 bytes a step.
_CPU = "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+xsave,+xsaveopt,+avx,+avx2"
_STALL_SECONDS = 20
_DEBUG_STALL_SECONDS = 200
_JIFFIES_PER_SECOND = 100
_FIRMWARE = ("bios-256k.bin", "linuxboot_dma.bin", "kvmvapic.bin")
_FIRMWARE_DIRECTORIES = ("/usr/share/seabios", "/usr/share/qemu")


def missing_firmware() -> list[str]:
    """Return the names of the firmware files that are not installed."""
    return [
        name
        for name in _FIRMWARE
        if not any(Path(directory, name).exists() for directory in _FIRMWARE_DIRECTORIES)
    ]


def _escaped(value: object) -> str:
    return str(value).replace(",", ",,")


class Qemu(Host):
    """Runs the guest on our build of QEMU."""

    targets = ("guest", "qemu")

    def __init__(self) -> None:
        if missing := missing_firmware():
            raise MissingError(f"QEMU's firmware {missing[0]} is missing; see `vbasim doctor`")

    def versions(self) -> dict[str, str]:
        version = (build_directory() / "qemu.version").read_text().strip()
        adapter = digest(*sorted((ROOT / "src/hosts/qemu").glob("*.[ch]*")))
        return {"qemu": version, "adapter": adapter, **guest_versions()}

    def tsc_hertz(self, config: Config) -> float:
        return self._rate(config)

    def simulate(self, simulation: Simulation) -> None:
        config = simulation.config
        simulation.job.write(simulation.directory / "job", config)
        auto = _DEBUG_STALL_SECONDS if config["guest.kernel"] == "debug" else _STALL_SECONDS
        limit = stall_seconds(config, auto)
        supervisor = Supervisor(simulation.directory, _CONSOLE, limit, simulation.cancelled)
        supervisor.run(self._command(simulation))

    @staticmethod
    def _rate(config: Config) -> int:
        """Return the instruction rate to the kilohertz, which is how the kernel takes it."""
        return config.number("qemu.instruction_rate") // 1000 * 1000

    def _command(self, simulation: Simulation) -> list[str]:
        config = simulation.config
        rate = self._rate(config)
        debug = config["guest.kernel"] == "debug"
        # The TSC and the APIC timer both count instructions. Telling the kernel that they
        # run at the instruction rate sets the speed of the CPU in every clock it offers.
        per_jiffy = rate // _JIFFIES_PER_SECOND
        machine = [f"tsc_early_khz={rate // 1000}", f"lpj={per_jiffy}"]
        machine += [f"lapic_timer_period={per_jiffy}", f"vbasim_cores={config['cpu.cores']}"]
        media = media_files(config, simulation.directory)
        properties = {
            "addr": 6,
            "instruction-rate": rate,
            "image": image.ensure(config),
            "job": "job",
            "out": ".",
            **({"save-image": simulation.save_image} if simulation.save_image else {}),
            **{name.replace("_", "-"): path for name, path in media.items()},
            **config.hardware(),
        }
        device = [f"{name}={_escaped(value)}" for name, value in properties.items()]
        options = {
            "-machine": "pc,acpi=off,hpet=off,smm=off,graphics=off",
            "-accel": "tcg,thread=single",
            "-cpu": _CPU,
            # The firmware lists one core per socket in the table that this kernel reads.
            "-smp": f"sockets={config['cpu.cores']}",
            "-m": f"{config.number('guest.memory') // 2**20}M",
            "-icount": "shift=0,sleep=off",
            "-rtc": "base=2020-01-01,clock=vm",
            "-seed": 1,
            "-display": "none",
            "-serial": f"file:{_CONSOLE}",
            "-kernel": initrd.kernel_directory(debug=debug) / "bzImage",
            "-initrd": initrd.ensure(debug=debug),
            "-append": " ".join(kernel_arguments(config) + machine),
            "-device": ",".join(["vbasim", *device]),
        }
        command = [str(build_directory() / "qemu-system-x86_64")]
        command += ["-nodefaults", "-no-user-config", "-no-reboot"]
        for option, value in [*options.items(), *(("-L", d) for d in _FIRMWARE_DIRECTORIES)]:
            command += [option, str(value)]
        return command
