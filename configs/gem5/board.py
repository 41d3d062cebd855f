# SPDX-License-Identifier: BSD-3-Clause
"""An x86 board with vbasim's IOMMU and drive, from gem5's standard library."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import devices
from devices import RootComplexCache, read_machine
from xeon import XeonCaches, size_core

# isort: split
from gem5.components.boards.x86_board import X86Board
from gem5.components.cachehierarchies.classic.private_l1_private_l2_walk_cache_hierarchy import (
    PrivateL1PrivateL2WalkCacheHierarchy,
)
from gem5.components.memory.single_channel import SingleChannelDDR4_2400
from gem5.components.processors.cpu_types import CPUTypes
from gem5.components.processors.simple_switchable_processor import SimpleSwitchableProcessor
from gem5.isas import ISA

__all__ = ["RootComplexCache", "VbaBoard", "make_board", "read_machine"]


class VbaBoard(X86Board):
    """An X86Board with `iommu`, `ssd` and `control`, for a classic cache hierarchy."""

    def _setup_board(self) -> None:
        super()._setup_board()
        devices.attach(self)

    def set_parameter(self, key: str, value: object) -> None:
        """Set a model's Param by its vbasim key, such as "pcie.lanes"."""
        devices.set_parameter(self, key, value)

    def set_vbasim_workload(self, machine: dict[str, Any], checkpoint: Path | None = None) -> None:
        """Load the kernel and its RAM disk, and give the devices their inputs."""
        devices.load(self, machine, checkpoint)


def _caches(name: str) -> Any:
    if name == "xeon":
        return XeonCaches()
    return PrivateL1PrivateL2WalkCacheHierarchy(l1d_size="32KiB", l1i_size="32KiB", l2_size="1MiB")


def make_board(machine: dict[str, Any], checkpoint: Path | None = None) -> VbaBoard:
    """Return the board of gem5.machine. It starts on atomic CPUs, and can switch to timed ones."""
    name = machine["board"]
    processor = SimpleSwitchableProcessor(
        starting_core_type=CPUTypes.ATOMIC,
        switch_core_type=CPUTypes(machine["cpu"]),
        num_cores=machine["cores"],
        isa=ISA.X86,
    )
    for core in processor._all_cores() if name == "xeon" else ():
        size_core(core.get_simobject())
    board = VbaBoard(
        clk_freq=f"{machine['clock_hz']}Hz",
        processor=processor,
        memory=SingleChannelDDR4_2400(f"{machine['memory_bytes']}B"),
        cache_hierarchy=_caches(name),
    )
    board.set_vbasim_workload(machine, checkpoint)
    return board
