# SPDX-License-Identifier: BSD-3-Clause
"""Proves each tenant's measurement, and puts its figures as a result holds them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vbasim._config.tenant import Tenant
from vbasim._machine import accounting, laws, workloads
from vbasim._results.record import Region
from vbasim._results.timings import DIRECTIONS, Timings

DIGITS = 3


@dataclass(frozen=True)
class Measured:
    """What came of one tenant."""

    tenant: Tenant
    region: Region
    timings: Timings
    fields: dict[str, Any]  # its entry in a result's `tenants`
    notes: list[str]


def of_tenant(tenant: Tenant, region: Region, tsc_hertz: float) -> Measured:
    """Raise RunError if the counts do not show that it measured its path."""
    workload = workloads.of(tenant)
    stats, path, demand = region.stats, workload.path, workload.demand()
    timings = workload.timings(region)
    accounting.check_counts(workload, timings, stats)
    direct_share = accounting.direct_share(workload, region)
    breakdown = workload.breakdown(timings, stats, tsc_hertz)
    laws.check(demand.depth, timings, breakdown)
    moved = (
        timings.bytes
        if timings.directions
        else stats["ssd.bytes_read"] + stats["ssd.bytes_written"]
    )
    fields = {
        "workload": workload.name,
        "path": path.name,
        "background": bool(tenant["background"]),
        **_rates(timings, timings.ios, moved),
        "offered_iops": timings.offered_iops,
        "latency_ns": rounded(timings.latency_ns),
        "breakdown_ns": rounded(breakdown),
        **{name: _direction(timings, name) for name in DIRECTIONS},
        "permissions_ns": rounded(path.permissions(stats, tsc_hertz)),
        "timer_overhead_ns": timings.timer_overhead_ns,
        "timeline_iops": timings.timeline_iops,
        "quantiles_ns": timings.quantiles_ns,
        "job_latency_ns": timings.job_latency_ns,
        "direct_share": direct_share,
        "stats": stats,
    }
    notes = [
        *path.cautions(demand, stats),
        *workload.cautions(breakdown is not None),
        *laws.cautions(demand, timings, stats),
    ]
    return Measured(tenant, region, timings, fields, list(map(tenant.about, notes)))


def _rates(timings: Timings, ios: int, moved: int) -> dict[str, float]:
    """Return the rates of some of a tenant's requests."""
    per_second = timings.iops / timings.ios
    return {
        "ios": ios,
        "iops": round(timings.iops * (ios / timings.ios), 1 if timings.ios > 1 else 6),
        "bytes_per_second": round(moved * per_second),
    }


def _direction(timings: Timings, name: str) -> dict[str, Any] | None:
    if not (own := timings.directions.get(name)):
        return None
    return {**_rates(timings, own.ios, own.bytes), "latency_ns": rounded(own.latency_ns)}


def rounded(values: Mapping[str, float] | None) -> dict[str, float] | None:
    # Adding zero turns -0.0 into 0.0.
    return {name: round(v, DIGITS) + 0.0 for name, v in values.items()} if values else None
