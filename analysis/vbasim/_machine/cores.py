# SPDX-License-Identifier: BSD-3-Clause
"""Which of the guest's cores each tenant runs on."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, cycle, islice

from vbasim._config.config import Config
from vbasim._config.tenant import Tenant
from vbasim._machine import workloads


def _threads(tenant: Tenant) -> int:
    """Count a tenant's jobs, the kernel's threads that poll for them, and its visitors."""
    workload = workloads.of(tenant)
    demand = workload.demand()
    return max(1, demand.jobs + demand.visitors + demand.pollers + workload.path.pollers(demand))


def _hides_threads(tenant: Tenant) -> bool:
    return workloads.of(tenant).demand().hides_threads


def wanted(config: Config) -> int:
    """Return the number of cores at which no thread that we know of shares one."""
    return sum(map(_threads, config.tenants))


def of(config: Config) -> list[list[int]]:
    """Return each tenant's cores.

    Tenants take adjacent cores in turn, and begin again at the first when there are too few.
    Spare cores go to the tenants whose threads we cannot count, or else to all.
    """
    cores = config.number("cpu.cores")
    counts = list(map(_threads, config.tenants))
    takers = list(filter(_hides_threads, config.tenants)) or config.tenants
    for tenant in islice(cycle(takers), max(0, cores - sum(counts))):
        counts[tenant.index] += 1
    return [
        [(first + step) % cores for step in range(min(count, cores))]
        for first, count in zip(accumulate(counts, initial=0), counts, strict=False)
    ]


def crowd(config: Config) -> int:
    """Return how many more threads there are than cores."""
    return max(0, wanted(config) - config.number("cpu.cores")) if config.has_guest() else 0


def cautions(config: Config) -> Iterator[str]:
    """Yield the notes that a reader of the figures needs."""
    if crowd(config):
        yield (
            f"crowded: {wanted(config)} threads share cpu.cores={config.number('cpu.cores')}, so a "
            "request can wait for a core, and a thread that spins keeps the others from theirs"
        )
    for tenant, own in zip(config.tenants, of(config) if config.has_guest() else (), strict=False):
        if _hides_threads(tenant) and len(own) == 1 and config["cpu.cores"] == "auto":
            yield tenant.about(
                "one core: any threads of the program share it; cpu.cores gives more"
            )
