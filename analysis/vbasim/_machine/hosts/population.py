# SPDX-License-Identifier: BSD-3-Clause
"""The drive's contents, after each tenant's workload.populate has run."""

import sys
import tempfile
from pathlib import Path
from threading import Event

from vbasim._base.contents import contents, stored
from vbasim._base.files import cached, digest
from vbasim._config.config import Config
from vbasim._config.tenant import Tenant
from vbasim._config.units import PS_PER_SECOND
from vbasim._machine import drive, workloads
from vbasim._machine.guest import job, packages
from vbasim._machine.hosts.base import Host, Simulation
from vbasim._machine.hosts.equipment import equipped
from vbasim._results.record import Record

_KEPT = ("guest.memory", "workload.packages", "workload.environment")
# Making a database computes for long with no I/O.
_STALL_SECONDS = 600


def image_of(tenant: Tenant, cancelled: Event | None) -> Path:
    """Return the image that a tenant's namespace starts from.

    The command runs on qemu through the kernel, whatever the host and the path of the point.
    """
    before = drive.file_system_of(tenant)
    if not (program := workloads.of(tenant).populator()):
        return before
    kept = {key: tenant[key] for key in _KEPT}
    config = Config(
        {"path": "sync", "ssd.image": str(before), "ssd.capacity": before.stat().st_size, **kept}
        | {"guest.stall_timeout": _STALL_SECONDS * PS_PER_SECOND}
    )
    programs, host = equipped([program], config), Host.known["qemu"]()

    def fill(entry: Path) -> None:
        print("vbasim: running workload.populate (once)", file=sys.stderr, flush=True)
        with tempfile.TemporaryDirectory(prefix="vbasim-") as scratch:
            saved, guest = entry / "disk.img", host.guest(config, programs)
            host.simulate(Simulation(config, guest, Path(scratch), saved, cancelled or Event()))
            Record.read(Path(scratch)).region(0).require_success("workload.populate")

    files = {n: contents(f) if isinstance(f, Path) else f for n, f in job.files(programs).items()}
    installed = program.packages and packages.versions(program.packages)
    start = stored(before) if tenant["ssd.image"] else before.parent.name
    versions = host.versions() | host.guest_versions()
    key = digest(start, list(program.arguments), kept, files, installed, versions)
    return cached("images", key, fill, cancelled) / "disk.img"
