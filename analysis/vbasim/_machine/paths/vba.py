# SPDX-License-Identifier: BSD-3-Clause
"""What the paths share whose commands name blocks by virtual block addresses (VBAs)."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import ClassVar

from vbasim._config.values import GUEST, TRANSLATION_LATENCY
from vbasim._machine import buffers
from vbasim._machine.counts import Count, Stats, exactly
from vbasim._machine.demand import Demand, Requests, Resource
from vbasim._machine.guest.program import Program
from vbasim._machine.paths.shim import ShimPath
from vbasim._machine.paths.user_queues import QUEUE_ROOM
from vbasim._machine.steady import CHEAP_MISSES, PAGE, Cache
from vbasim_parameters.kinds import FLAG, SIZE
from vbasim_parameters.parameter import Parameter

# The bytes that a PDE and a PDPTE cover.
_TABLE_SPANS = (2**21, 2**30)


class VbaPath(ShimPath):
    """The IOMMU translates each command's VBA, by walking the process's page tables."""

    family = "vba"
    spreads_buffers = True
    keys: ClassVar[tuple[Parameter, ...]] = (
        Parameter(
            "shim.optimised_append",
            FLAG,
            "false",
            "Append by overwriting reserved blocks, as in BypassD section 5.1",
            hosts=GUEST,
        ),
        Parameter(
            "shim.append_reserve",
            SIZE,
            "1MiB",
            "Bytes that the optimised append reserves at a time",
            "an assumption",
            limits=("4KiB", "1GiB"),
            hosts=GUEST,
        ),
    )

    def equip(self, program: Program) -> None:
        super().equip(program)
        if self.tenant["shim.optimised_append"]:
            reserve = self.tenant["shim.append_reserve"]
            program.environment.append(f"VBASIM_SHIM_APPEND_RESERVE={reserve}")
        if window := buffers.window_bytes(self.tenant):
            words = (window, self.tenant["workload.bs"], self.tenant["workload.huge_pages"])
            program.environment.append(f"VBASIM_SHIM_WINDOW={' '.join(str(int(w)) for w in words)}")

    def most_depth(self) -> int:
        return QUEUE_ROOM

    def resources(self, demand: Demand) -> Mapping[Resource, int]:
        # A job that primes waits for each read, which takes a second queue.
        primes = demand.depth > 1 and self.tenant["workload.prime"] and self.tenant.has_guest()
        jobs = demand.jobs + (demand.openings if primes else 0)
        return super().resources(dataclasses.replace(demand, jobs=jobs))

    def commands(self, requests: Requests, stats: Stats) -> Iterator[Count]:
        yield from super().commands(requests, stats)
        if (
            self.tenant.has_guest()
            and self.tenant["workload.iodepth"] != 1
            and not requests.revoked
        ):
            own = requests.count - stats.get("workload.changes", 0)
            yield exactly("shim.overlapped", own)

    def caches(self, demand: Demand) -> Iterator[Cache]:
        tenant, copies = self.tenant, demand.openings
        if tenant[TRANSLATION_LATENCY] != "modelled":
            return
        for span in _TABLE_SPANS:
            yield Cache(span, tenant.number("iommu.walk_cache_entries"), CHEAP_MISSES, copies)
        if tenant["iommu.cache_ftes"]:
            yield Cache(PAGE, tenant.number("iommu.iotlb_entries"), CHEAP_MISSES, copies)

    def checker(self) -> str:
        return "iommu.vba_translations"

    def failed_commands(self, demand: Demand, requests: Requests, stats: Stats) -> int:
        # A job learns of a revocation by one command that fails, unless another job has first.
        # At depth, those that it has out fail before that one.
        most = demand.jobs * (demand.depth + 1 if demand.depth > 1 else 1)
        return min(stats["ssd.errors"], most) if requests.revoked else 0

    def cautions(self, demand: Demand, stats: Stats) -> Iterator[str]:
        if self.tenant.is_idealised():
            yield f"idealised: {TRANSLATION_LATENCY} is below pcie.round_trip"
