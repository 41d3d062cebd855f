# SPDX-License-Identifier: BSD-3-Clause
"""What a host must do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from vbasim._base.files import digest
from vbasim._base.places import build_directory
from vbasim._config.config import Config
from vbasim._machine.guest import initrd
from vbasim._machine.guest.job import Job


@dataclass(frozen=True)
class Simulation:
    """One run of a simulator."""

    config: Config
    job: Job  # an empty one on a host with no guest
    directory: Path  # for the files of src/hosts/common/recorder.hh
    save_image: Path | None = None
    cancelled: Event = field(default_factory=Event)


class Host(ABC):
    """A simulator. Making one checks that it is there, or can be built."""

    targets: tuple[str, ...]  # of the SConstruct

    @abstractmethod
    def versions(self) -> dict[str, str]:
        """Identify the simulator and its guest."""

    @abstractmethod
    def simulate(self, simulation: Simulation) -> None:
        """Run until the guest's job has ended, or raise RunError."""

    @abstractmethod
    def tsc_hertz(self, config: Config) -> float:
        """Return the rate of the guest's time stamp counter."""


def kernel_arguments(config: Config) -> list[str]:
    """Return the part of the kernel's command line that every host uses."""
    mitigations = "auto" if config["guest.mitigations"] else "off"
    return [
        "console=ttyS0",
        "panic=-1",
        "oops=panic",
        "tsc=reliable",
        "no_timer_check",
        "nvme.poll_queues=1",
        f"mitigations={mitigations}",
    ]


def guest_versions() -> dict[str, str]:
    """Identify the kernel, and the whole guest down to its C library."""
    guest = build_directory() / "guest"
    return {
        "linux": (guest / "linux.version").read_text().strip(),
        "guest": digest(guest / "vmlinux", initrd.ensure()),
    }
