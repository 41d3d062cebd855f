# SPDX-License-Identifier: BSD-3-Clause
"""Which kernel a guest boots, and its command line. A virtual machine's is made the same way."""

from vbasim._config.config import Config
from vbasim._config.values import LAYERED
from vbasim._machine import paths

# For QEMU's -machine.
MACHINE = "pc,acpi=off,hpet=off,smm=off,graphics=off"

_JIFFIES_PER_SECOND = 100


def kernel_of(config: Config) -> str:
    """Name the kernel by its further files of guest/kernel. The usual one has no name."""
    has_layers = any(each.has(LAYERED) or paths.of(each).runs_functions for each in config.tenants)
    extras = ("vm" if has_layers else "default", str(config["guest.kernel"]))
    return "-".join(name for name in extras if name != "default")


def arguments(config: Config, cores: int) -> list[str]:
    """Return the part of the command line that every host uses."""
    return [
        "console=ttyS0",
        "panic=-1",
        "oops=panic",
        "tsc=reliable",
        "no_timer_check",
        f"nvme.poll_queues={cores}",
        f"mitigations={'auto' if config['guest.mitigations'] else 'off'}",
    ]


def instruction_rate(config: Config) -> int:
    """Return qemu.instruction_rate to the kilohertz, which is how the kernel takes it."""
    return config.number("qemu.instruction_rate") // 1000 * 1000


def on_qemu(config: Config, cores: int) -> list[str]:
    """Return the part for that host.

    The TSC and the APIC timer both count instructions. Telling the kernel that they run at the
    instruction rate sets the speed of the CPU in every clock it offers.
    """
    rate = instruction_rate(config)
    per_jiffy = rate // _JIFFIES_PER_SECOND
    return [
        f"tsc_early_khz={rate // 1000}",
        f"lpj={per_jiffy}",
        f"lapic_timer_period={per_jiffy}",
        f"package_cores={cores}",
        f"vbasim_cores={cores}",
    ]
