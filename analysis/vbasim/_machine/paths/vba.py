# SPDX-License-Identifier: BSD-3-Clause
"""What the paths share whose commands name blocks by virtual block addresses (VBAs)."""

from collections.abc import Iterator
from typing import ClassVar

from vbasim._config.values import GUEST, TRANSLATION_LATENCY
from vbasim._machine.counts import Stats
from vbasim._machine.demand import Demand, Requests
from vbasim._machine.guest.program import Program
from vbasim._machine.paths.shim import ShimPath
from vbasim._machine.steady import CHEAP_MISSES, PAGE, Cache
from vbasim_parameters.kinds import FLAG, SIZE
from vbasim_parameters.parameter import Parameter

# The bytes that a PDE and a PDPTE cover.
_TABLE_SPANS = (2**21, 2**30)


class VbaPath(ShimPath):
    """The IOMMU translates each command's VBA, by walking the process's page tables."""

    family = "vba"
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

    def caches(self, demand: Demand) -> Iterator[Cache]:
        tenant, copies = self.tenant, demand.processes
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
        return min(stats["ssd.errors"], demand.jobs) if requests.revoked else 0

    def cautions(self, demand: Demand, stats: Stats) -> Iterator[str]:
        if self.tenant.is_idealised():
            yield f"idealised: {TRANSLATION_LATENCY} is below pcie.round_trip"
