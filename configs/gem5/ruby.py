# SPDX-License-Identifier: BSD-3-Clause
"""gem5.machine=ruby: the standard library's MESI two-level hierarchy, under the cores of xeon."""

from __future__ import annotations

from typing import Any

from xeon import size_core

# isort: split
from gem5.components.cachehierarchies.ruby.mesi_two_level_cache_hierarchy import (
    MESITwoLevelCacheHierarchy,
)

__all__ = ["caches", "size_core"]


def caches(machine: dict[str, Any]) -> MESITwoLevelCacheHierarchy:
    first = {"l1i_size": "32KiB", "l1i_assoc": 8, "l1d_size": "32KiB", "l1d_assoc": 8}
    return MESITwoLevelCacheHierarchy(**first, l2_size="2MiB", l2_assoc=16, num_l2_banks=8)
