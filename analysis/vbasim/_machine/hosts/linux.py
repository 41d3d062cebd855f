# SPDX-License-Identifier: BSD-3-Clause
"""What the hosts share that run our Linux guest."""

from collections.abc import Sequence
from pathlib import Path
from threading import Event
from typing import ClassVar

from vbasim._base.files import digest
from vbasim._config.config import Config
from vbasim._config.tenant import Tenant
from vbasim._config.units import MIB, PS_PER_SECOND
from vbasim._config.values import GUEST, WORKED_OUT, Values
from vbasim._machine import cores, drive, kernels, occupied, priorities, virtual, workloads
from vbasim._machine.demand import MOST_CORES
from vbasim._machine.guest import boot, image, initrd
from vbasim._machine.guest import job as jobs
from vbasim._machine.guest.inputs import Contents, Guest
from vbasim._machine.guest.job import Job
from vbasim._machine.guest.program import built
from vbasim._machine.hosts import population
from vbasim._machine.hosts.base import Host
from vbasim._machine.hosts.equipment import equipped
from vbasim._machine.virtual import functions, machines, tools
from vbasim_parameters.kinds import COUNT, FLAG, SIZE, TIME
from vbasim_parameters.parameter import Parameter

# SimpleSSD fills its drive before the guest starts.
_FILLING_SECONDS = 300


class LinuxHost(Host):
    """Every tenant's program runs in one guest."""

    (family,) = GUEST
    # The form of the kernel that it boots.
    kernel_name: ClassVar[str]
    keys: ClassVar[tuple[Parameter, ...]] = (
        Parameter(
            "cpu.cores",
            COUNT,
            "auto",
            "Cores; auto is one for each job and each polling thread, "
            "and enough for a program's busy threads",
            limits=("1", str(MOST_CORES)),
            keyword="auto",
        ),
        Parameter(
            "guest.mitigations", FLAG, "true", "The kernel's default CPU vulnerability mitigations"
        ),
        Parameter(
            "guest.memory",
            SIZE,
            "512MiB",
            "RAM of the guest, and beside that of each virtual machine",
            limits=("256MiB", "2GiB"),
        ),
        Parameter(
            "guest.stall_timeout",
            TIME,
            "auto",
            "Host time without I/O or output that counts as a hang; auto is, for each four "
            "cores or each virtual machine on qemu, 20 s, or 200 s with the debug kernel, "
            "and for each core on gem5, "
            "300 s, 1,200 s with fio, or 3 hours with WiredTiger; with SimpleSSD it is at least "
            "300 s",
            limits=("1s", "1000000s"),
            keyword="auto",
        ),
    )

    @classmethod
    def check(cls, config: Config) -> None:
        if config.number("guest.memory") % MIB:
            raise config.refusal("guest.memory", "is not a whole number of MiB")
        size, is_protected = config["ssd.metadata_size"], config["ssd.protection"] != "none"
        if size and config["ssd.metadata"] == "interleaved" and not (size == 8 and is_protected):
            reason = (
                "Linux mounts such a namespace only with ssd.metadata_size=8 and ssd.protection; "
                "for other formats, give `nvme format` a spare one of ssd.namespaces"
            )
            raise config.refusal("ssd.metadata", reason)

    @classmethod
    def memory_bytes(cls, config: Config) -> int:
        return cls.own_bytes + config.number("guest.memory") + machines.further_bytes(config)

    @classmethod
    def targets(cls, config: Config) -> list[str]:
        own = (target for tenant in config.tenants for target in workloads.of(tenant).targets())
        kernel = kernels.of(config)
        further = [f"{kernel}-kernel"] * bool(kernel) + [tools.TARGET] * virtual.is_used(config)
        return [*cls.own_targets, "guest", *further, *own]

    @classmethod
    def job(cls, config: Config) -> Job:
        job = [workloads.of(tenant).program() for tenant in config.tenants]
        placed = cores.placement(config).programs
        for program, tenant, own in zip(job, config.tenants, placed, strict=True):
            program.is_background, program.cores = bool(tenant["background"]), own
            program.priority = priorities.number(tenant)
        return equipped(job, config)

    @classmethod
    def guest(cls, config: Config, job: Job, cancelled: Event | None = None) -> Guest:
        kernel = kernels.of(config)
        entries = list(jobs.entries(job, config, kernel))
        return Guest(
            kernel=initrd.kernel_directory(kernel) / cls.kernel_name,
            initrd=initrd.ensure(kernel),
            firmware=cls.firmware(),
            job=entries,
            drives=[_contents(config, own, cancelled) for own in drive.tenants_by_drive(config)],
            silence_seconds=max(program.silence_seconds for program in job),
        )

    @classmethod
    def firmware(cls) -> list[Path]:
        """Return the files that it runs before the kernel."""
        return []

    @classmethod
    def guest_versions(cls) -> dict[str, str]:
        """Identify the kernel, the whole guest down to its C library, and the image's maker."""
        return {
            "linux": built("linux.version").read_text().strip(),
            "guest": digest(built("vmlinux"), initrd.ensure()),
            "image": image.maker_digest(),
        }


def _contents(config: Config, tenants: Sequence[Tenant], cancelled: Event | None) -> Contents:
    images = {tenant: population.image_of(tenant, cancelled) for tenant in tenants}
    if not images:
        return Contents(None, "")
    joined = image.joined(
        {
            drive.start(tenant): functions.of(tenant).stored(own, occupied.in_use(own))
            for tenant, own in images.items()
        }
    )
    return Contents(joined, occupied.of_images(images) if occupied.matters(config) else "")


def kernel_arguments(config: Config) -> list[str]:
    """Return the part of the kernel's command line that every host uses."""
    listed = ",".join(map(str, priorities.of_cores(config)))
    return [
        *boot.arguments(config, config.number("cpu.cores")),
        *machines.kernel_arguments(config),
        *([f"nvme.core_priorities={listed}"] if listed else []),
    ]


def stall_seconds(config: Config, auto: float) -> float:
    """Return guest.stall_timeout in seconds."""
    given = config["guest.stall_timeout"]
    if config.media:
        auto = max(auto, _FILLING_SECONDS)
    return auto if isinstance(given, str) else given / PS_PER_SECOND


def _cores(config: Values) -> int | None:
    assert isinstance(config, Config)
    return cores.usual(config) if config.has_guest() else None


WORKED_OUT["cpu.cores"] = _cores
