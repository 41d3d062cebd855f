# SPDX-License-Identifier: BSD-3-Clause
"""Caches and cores sized after the Xeon Gold 5317 (Ice Lake) of BypassD section 6.1.

The sizes are Intel's. The latencies aim at its loads: 5 cycles from L1, 14 from L2 and about
70 from L3, of which gem5's pipeline and buses take part. Nothing is fitted to an I/O figure.
"""

from __future__ import annotations

from typing import Any

from classic_ports import widen

# isort: split
from gem5.components.cachehierarchies.classic.abstract_classic_cache_hierarchy import (
    AbstractClassicCacheHierarchy,
)
from m5.objects import (
    LTAGE,
    BadAddr,
    Cache,
    L2XBar,
    StridePrefetcher,
    SystemXBar,
    VbaDmaPartitions,
    VbaSharedCache,
)

from vbasim_parameters import gem5_release

__all__ = ["XeonCaches", "caches", "size_core"]

_SECOND_LEVEL_TLB_ENTRIES = 2048
# Intel's default, from Farshin and others, "Reexamining Direct Cache Access", USENIX ATC 2020.
_DMA_WAYS = 2


def _cache(size: str, ways: int, cycles: int, misses: int, kind: Any = Cache, **more: Any) -> Any:
    latencies = {"tag_latency": cycles, "data_latency": cycles, "response_latency": 1}
    return kind(size=size, assoc=ways, mshrs=misses, tgts_per_mshr=20, **latencies, **more)


class XeonCaches(AbstractClassicCacheHierarchy):
    """The L3 lies behind the memory bus. With `keeps_dma` it takes devices' writes, as with DDIO.

    A device's read, a walk included, finds a line there but never brings one in.
    """

    def __init__(self, *, keeps_dma: bool = True) -> None:
        super().__init__()
        self._keeps_dma = keeps_dma
        self.membus = SystemXBar(width=64)
        self.membus.badaddr_responder = BadAddr()
        self.membus.default = self.membus.badaddr_responder.pio

    def get_mem_side_port(self) -> Any:
        return self.membus.mem_side_ports

    def get_cpu_side_port(self) -> Any:
        return self.membus.cpu_side_ports

    def incorporate_cache(self, board: Any) -> None:
        board.connect_system_port(self.membus.cpu_side_ports)
        ((memory_range, memory_port),) = board.get_memory().get_mem_ports()
        widen(self.membus, board)
        self.l3 = _cache(
            "18MiB", 18, 40, 128, VbaSharedCache, write_buffers=128, addr_ranges=[memory_range]
        )
        self.l3.keeps_dma = self._keeps_dma
        self.l3.partitioning_manager = VbaDmaPartitions().with_ways(_DMA_WAYS)
        self.l3.cpu_side = self.membus.mem_side_ports
        self.l3.mem_side = memory_port
        self.iocache = _cache("1KiB", 8, 50, 20, addr_ranges=board.mem_ranges)
        self.iocache.mem_side = self.membus.cpu_side_ports
        self.iocache.cpu_side = board.get_mem_side_coherent_io_port()

        cores = board.get_processor().get_cores()
        self.l1i = [_cache("32KiB", 8, 1, 8, is_read_only=True) for _ in cores]
        self.l1d = [_cache("48KiB", 12, 2, 12, prefetcher=StridePrefetcher()) for _ in cores]
        self.l2 = [_cache("1280KiB", 20, 7, 48, prefetcher=StridePrefetcher()) for _ in cores]
        self.l2buses = [L2XBar(width=64) for _ in cores]
        for core, l1i, l1d, l2, bus in zip(cores, self.l1i, self.l1d, self.l2, self.l2buses):
            core.connect_icache(l1i.cpu_side)
            core.connect_dcache(l1d.cpu_side)
            core.connect_interrupt(self.membus.mem_side_ports, self.membus.cpu_side_ports)
            l1i.mem_side = bus.cpu_side_ports
            l1d.mem_side = bus.cpu_side_ports
            l2.cpu_side = bus.mem_side_ports
            l2.mem_side = self.membus.cpu_side_ports

        # gem5's page walkers cannot use a coherent bus without a cache of their own.
        self.walk_caches = [_cache("8KiB", 4, 1, 8) for _ in range(2 * len(cores))]
        for index, (core, bus) in enumerate(zip(cores, self.l2buses)):
            pair = self.walk_caches[2 * index : 2 * index + 2]
            core.connect_walker_ports(*(cache.cpu_side for cache in pair))
            for cache in pair:
                cache.mem_side = bus.cpu_side_ports


def caches(machine: dict[str, Any]) -> XeonCaches:
    return XeonCaches(keeps_dma=machine["dma"] == "llc")


def size_core(cpu: Any) -> None:
    """Give a CPU Ice Lake's reach: its TLB and, if it is out of order, its queues."""
    cpu.mmu.itb.size = cpu.mmu.dtb.size = _SECOND_LEVEL_TLB_ENTRIES
    if hasattr(cpu, "numROBEntries"):
        cpu.numROBEntries = 352
        cpu.LQEntries, cpu.SQEntries = 128, 72
        cpu.numPhysIntRegs = 280
        gem5_release.set_issue_queue(cpu, 160)
        gem5_release.set_branch_predictor(cpu, LTAGE())
