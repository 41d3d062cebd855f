# SPDX-License-Identifier: BSD-3-Clause
"""The kernel's command line. A virtual machine's is made the same way."""

from vbasim._config.config import Config

# For QEMU's -machine.
MACHINE = "pc,acpi=off,hpet=off,smm=off,graphics=off"

_JIFFIES_PER_SECOND = 100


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
