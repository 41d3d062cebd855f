# SPDX-License-Identifier: BSD-3-Clause
"""gem5.machine=small: the standard library's private caches, and its cores as they come."""

from __future__ import annotations

from typing import Any

from classic_ports import widen

# isort: split
from gem5.components.cachehierarchies.classic.private_l1_private_l2_walk_cache_hierarchy import (
    PrivateL1PrivateL2WalkCacheHierarchy,
)


class SmallCaches(PrivateL1PrivateL2WalkCacheHierarchy):
    def incorporate_cache(self, board: Any) -> None:
        super().incorporate_cache(board)
        widen(self.membus, board)


def caches(machine: dict[str, Any]) -> SmallCaches:
    return SmallCaches(l1d_size="32KiB", l1i_size="32KiB", l2_size="1MiB")


def size_core(cpu: Any) -> None:
    pass
