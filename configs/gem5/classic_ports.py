# SPDX-License-Identifier: BSD-3-Clause
"""Connects the devices to a classic cache hierarchy."""

from __future__ import annotations

from typing import Any

from m5.objects import VbaDmaPartitions, VbaRootComplex

# Each of a core's caches can have this many misses under way, at most.
_MISSES = 128


class RootComplexCache(VbaRootComplex):
    """Makes the drive's DMA coherent. It holds a line only while it reads or writes that line."""

    size = "1KiB"
    assoc = 2
    tag_latency = 2
    data_latency = 2
    response_latency = 2
    mshrs = _MISSES
    write_buffers = _MISSES
    tgts_per_mshr = 16
    # A cache fetches a line to write it, too, so no line gets a way here.
    partitioning_manager = VbaDmaPartitions().with_ways(1)


def connect(board: Any, ssds: dict[str, Any]) -> None:
    """Put the devices on the memory bus. The drives are given by the ends of their names."""
    memory_bus = board.get_cache_hierarchy().get_cpu_side_port()
    for suffix, ssd in ssds.items():
        cache = RootComplexCache(addr_ranges=[board.mem_ranges[0]])
        setattr(board, f"root_complex{suffix}", cache)
        cache.mem_side = memory_bus
        ssd.dma = cache.cpu_side
        ssd.msi = memory_bus
    # With no cache in its way, the walker keeps no FTE that it was not asked to keep.
    board.iommu.dma = memory_bus
    board.control.dma = board.iobus.cpu_side_ports
    # pcie.round_trip is measured from the CPU, so it covers this bridge.
    board.bridge.delay = "1ns"


def widen(bus: Any, board: Any) -> None:
    """Raise a memory bus's limits to the board's size. They time nothing, and only panic."""
    bus.snoop_filter.max_capacity = f"{board.get_memory().get_size()}B"
    most = _MISSES * (board.get_processor().get_num_cores() + 8)
    bus.max_outstanding_snoops = bus.max_routing_table_size = most
