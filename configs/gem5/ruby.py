# SPDX-License-Identifier: BSD-3-Clause
"""gem5.machine=ruby: the standard library's MESI two-level hierarchy, under the cores of xeon."""

from __future__ import annotations

from typing import Any

from ruby_ports import index_by_line
from xeon import size_core

# isort: split
from gem5.components.cachehierarchies.ruby.mesi_two_level_cache_hierarchy import (
    MESITwoLevelCacheHierarchy,
)

__all__ = ["MesiCaches", "caches", "size_core"]


class MesiCaches(MESITwoLevelCacheHierarchy):
    def incorporate_cache(self, board: Any) -> None:
        super().incorporate_cache(board)
        # v25.1 takes a line's size for the number of that bit, and so uses one set of each L1.
        for controller in self._l1_controllers:
            index_by_line(controller.L1Icache, board)
            index_by_line(controller.L1Dcache, board)


def caches(machine: dict[str, Any]) -> MesiCaches:
    first = {"l1i_size": "32KiB", "l1i_assoc": 8, "l1d_size": "32KiB", "l1d_assoc": 8}
    return MesiCaches(**first, l2_size="2MiB", l2_assoc=16, num_l2_banks=8)
