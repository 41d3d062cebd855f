# SPDX-License-Identifier: BSD-3-Clause
"""The SimObjects that decide what the classic caches hold: see dma_caches.hh and footprint.hh."""

from __future__ import annotations

from m5.objects.Cache import Cache, NoncoherentCache
from m5.objects.MemDelay import MemDelay
from m5.objects.PartitioningPolicies import (
    PartitionManager,
    WayPartitioningPolicy,
    WayPolicyAllocation,
)
from m5.params import Param
from m5.proxy import Parent
from m5.SimObject import PyBindMethod, SimObject

_WRITES, _READS = 1, 2


class VbaDmaPartitions(PartitionManager):
    """Gives what devices write some ways of a cache, and what they read none."""

    type = "VbaDmaPartitions"
    cxx_class = "gem5::VbaDmaPartitions"
    cxx_header = "hosts/gem5/dma_caches.hh"

    device_writes = Param.UInt64(_WRITES, "The partition of the lines that devices wrote")
    device_reads = Param.UInt64(_READS, "The partition of the lines that devices fetch")

    def with_ways(self, count: int) -> VbaDmaPartitions:
        """Allow writes the first `count` ways. A read needs a way that both policies allow."""
        self.partitioning_policies = [
            WayPartitioningPolicy(
                allocations=[
                    WayPolicyAllocation(partition_id=_WRITES, ways=[*range(count)]),
                    WayPolicyAllocation(partition_id=_READS, ways=[way]),
                ]
            )
            for way in (0, 1)
        ]
        return self


class VbaRootComplex(Cache):
    """The cache between a device and the memory bus."""

    type = "VbaRootComplex"
    cxx_class = "gem5::VbaRootComplex"
    cxx_header = "hosts/gem5/dma_caches.hh"


class VbaSharedCache(NoncoherentCache):
    """A last-level cache that devices use too."""

    type = "VbaSharedCache"
    cxx_class = "gem5::VbaSharedCache"
    cxx_header = "hosts/gem5/dma_caches.hh"

    keeps_dma = Param.Bool(True, "Keep what devices write; else drop the line and write memory")


class VbaFootprint(SimObject):
    """The lines that the cores have used, with which to fill the caches after a checkpoint."""

    type = "VbaFootprint"
    cxx_class = "gem5::VbaFootprint"
    cxx_header = "hosts/gem5/footprint.hh"
    cxx_exports = [PyBindMethod("save"), PyBindMethod("replay")]

    system = Param.System(Parent.any, "The machine")


class VbaFootprintTap(MemDelay):
    """Goes between a core and its cache."""

    type = "VbaFootprintTap"
    cxx_class = "gem5::VbaFootprintTap"
    cxx_header = "hosts/gem5/footprint.hh"

    footprint = Param.VbaFootprint("Where the uses are noted")
