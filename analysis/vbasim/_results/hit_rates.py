# SPDX-License-Identifier: BSD-3-Clause
"""The hit rate of each cache that a run used."""

from collections.abc import Mapping

# Each cache's column in a table.
COLUMNS = {
    "IOTLB": "iotlb_hit_rate",
    "PDE cache": "pde_cache_hit_rate",
    "Drive's ATC": "atc_hit_rate",
    "Extent map": "extent_map_hit_rate",
    "Permission table": "permission_table_hit_rate",
    "SimpleSSD's cache": "simplessd_cache_hit_rate",
}


def hit_rates(stats: Mapping[str, int]) -> dict[str, float]:
    """Return shares from 0 to 1, for the caches that were asked at all."""

    def count(*names: str) -> int:
        return sum(stats.get(name, 0) for name in names)

    theirs = "simplessd.icl.generic_cache"
    checks = count("moneta.checks")
    hits_and_lookups = {
        "IOTLB": (count("iommu.iotlb_hits"), count("iommu.iotlb_hits", "iommu.iotlb_misses")),
        "PDE cache": (count("iommu.pde_cache_hits"), count("iommu.walks")),
        "Drive's ATC": (count("ssd.atc_hits"), count("ssd.atc_hits", "ssd.atc_misses")),
        "Extent map": (count("shim.lookups"), count("shim.lookups", "shim.soft_misses")),
        "Permission table": (checks - count("moneta.denials"), checks),
        "SimpleSSD's cache": (
            count(f"{theirs}.read.from_cache", f"{theirs}.write.to_cache"),
            count(f"{theirs}.read.request_count", f"{theirs}.write.request_count"),
        ),
    }
    return {name: hits / lookups for name, (hits, lookups) in hits_and_lookups.items() if lookups}
