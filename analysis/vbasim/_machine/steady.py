# SPDX-License-Identifier: BSD-3-Clause
"""How many requests bring a point to its steady state, and how many then measure it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vbasim_parameters.hardware import VBA_PATHS

if TYPE_CHECKING:
    from vbasim._config.config import Config

_USUAL_REQUESTS = 1000
# Its eviction thread stalls the jobs for milliseconds at a time, and a mean needs many stalls.
_WIREDTIGER_OPERATIONS = 30_000
_LEAST_WARM_UP = 200
# A queue fills at the start and drains at the end, which lowers the mean by
# (depth - 1) / (2 * requests). This keeps that within 2%.
_REQUESTS_PER_SLOT = 25

# The share of requests that may still be the first to use an entry. A miss that software or
# the flash serves can double a latency, and one in the IOMMU adds a few per cent.
_DEAR_MISSES = 1e-4
_CHEAP_MISSES = 2e-3
# Over the mean time in which a cache fills.
_MARGIN = 1.25
_PAGE = 4096
# The bytes that a PDE and a PDPTE cover.
_TABLE_SPANS = (2**21, 2**30)
_EXTENTS_PER_EXT4_BLOCK = 340
_EXT4_PATHS = ("sync", "libaio", "io_uring")
# A database's cache is steady after this many operations for each MiB of it.
_OPERATIONS_PER_MIB = 4000
_MOST_OPERATIONS_PER_RECORD = 4


@dataclass(frozen=True)
class _Cache:
    """Something that remembers parts of the file."""

    span: float  # the bytes of the file that an entry covers
    entries: float
    tolerance: float
    copies: int = 1  # how many processes each need their own entry for a part
    absorbs_writes: bool = False


def least_requests(config: Config) -> int:
    """Return the fewest requests per job that keep its queue full."""
    return _REQUESTS_PER_SLOT * (config.number("workload.iodepth") - 1)


def requests(config: Config) -> int:
    if config.application() == "wiredtiger":
        return _WIREDTIGER_OPERATIONS
    return max(_USUAL_REQUESTS, least_requests(config))


def warm_up(config: Config) -> int:
    """Return the requests per job after which no cache of the point is still filling."""
    if config["workload.measure"] == "open":
        return _LEAST_WARM_UP
    if config.application():
        total = _operations(config)
    else:
        total = max([_turnover(config), *(_filling(cache, config) for cache in _caches(config))])
    each = math.ceil(total / config.number("workload.jobs"))
    return max(_LEAST_WARM_UP, 2 * config.number("workload.iodepth"), each)


def _operations(config: Config) -> float:
    if config.application() == "btree":
        return 0
    filling = config.number("app.cache_size") / 2**20 * _OPERATIONS_PER_MIB
    return min(filling, config.number("app.records") * _MOST_OPERATIONS_PER_RECORD)


def _turnover(config: Config) -> float:
    """Priming leaves a full permission table in the file's order. Misses must replace it twice."""
    records = config.extents() * config.processes()
    entries = config.number("moneta.table_entries")
    if config["path"] != "moneta" or not config["workload.prime"] or records <= entries:
        return 0
    return min(2 * entries / (1 - entries / records), -records * math.log(_DEAR_MISSES))


def _caches(config: Config) -> Iterator[_Cache]:
    path, processes = config["path"], config.processes()
    extent = config.number("workload.file_size") / config.extents()
    if path in VBA_PATHS and config["iommu.translation_latency"] == "modelled":
        for span in _TABLE_SPANS:
            yield _Cache(span, config.number("iommu.walk_cache_entries"), _CHEAP_MISSES, processes)
        if config["iommu.cache_ftes"]:
            yield _Cache(_PAGE, config.number("iommu.iotlb_entries"), _CHEAP_MISSES, processes)
    # The shim's map keeps every extent, and the drive's table has settled by the time it has.
    if path == "moneta" and not config["workload.prime"]:
        yield _Cache(extent, math.inf, _DEAR_MISSES, processes)
    if path in _EXT4_PATHS:
        yield _Cache(extent * _EXTENTS_PER_EXT4_BLOCK, math.inf, _DEAR_MISSES)
    if config.media:
        writes = "read" not in str(config["workload.rw"])
        size = max(config.media.read_cache, config.media.write_cache * writes)
        # It has sets, of which the last fills long after the first.
        yield _Cache(_PAGE, 2 * size / _PAGE, _DEAR_MISSES, absorbs_writes=writes)


def _filling(cache: _Cache, config: Config) -> float:
    """Return the requests, of all jobs together, after which a cache's hit rate stays as it is."""
    size, request = config.number("workload.file_size"), config.number("workload.bs")
    share = min(1, cache.entries / (math.ceil(size / cache.span) * cache.copies))
    # A request takes in all the entries under it, so it is these that are drawn.
    draws = math.ceil(size / max(cache.span, request)) * cache.copies
    if not str(config["workload.rw"]).startswith("rand"):
        # A cache that is smaller than a sequential job's loop never hits, from the start.
        matters = (share == 1 or cache.absorbs_writes) and request / cache.span > cache.tolerance
        return share * size / request * cache.copies if matters else 0
    # After n uniform draws, a share exp(-n / draws) of the parts has not come up.
    complete = -draws * math.log(cache.tolerance)
    return complete if share == 1 else min(complete, -draws * math.log(1 - share) * _MARGIN)
