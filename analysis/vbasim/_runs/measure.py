# SPDX-License-Identifier: BSD-3-Clause
"""Simulates one point and turns what it leaves into a result."""

from __future__ import annotations

import time
from pathlib import Path
from threading import Event
from typing import Any

from vbasim._base.errors import RunError
from vbasim._base.writing import make_directory, remove_plain, write_bytes
from vbasim._config.config import Config
from vbasim._machine import accounting, laws, loaded_media, workloads
from vbasim._machine.counts import Stats
from vbasim._machine.hosts.base import Simulation
from vbasim._machine.simulators import Simulators
from vbasim._machine.workloads.base import Workload
from vbasim._results import layout, trace_file
from vbasim._results.record import Record, Region
from vbasim._results.result_file import Result

_DIGITS = 3


def measure(
    config: Config, simulators: Simulators, directory: Path, cancelled: Event, *, trace: bool
) -> Result:
    """Return the result. The simulator's own files, and any trace, go into `directory`."""
    raw = directory / layout.RAW
    for name in layout.raw_files(str(config["host"])):
        remove_plain(directory / name)
    make_directory(raw)
    if trace:
        write_bytes(raw / trace_file.SPANS, b"")
    started = time.monotonic()
    host = simulators[config]
    host.simulate(Simulation(config, host.job(config), raw, cancelled=cancelled))
    if config.inputs_have_changed():
        raise RunError("an input file changed after the command had started; run it again")
    record = Record.read(raw)
    record.require_parameters(config.hardware())

    # A result has room for the figures of one tenant.
    (tenant,) = config.tenants
    region = record.region(tenant.index)
    figures = tenant_figures(workloads.of(tenant), region, host.tsc_hertz(config))

    stats, notes = region.stats, figures["notes"]
    notes += [*host.cautions(config, stats), *loaded_media.cautions(config, stats)]
    spans, events = raw / trace_file.SPANS, directory / layout.TRACE
    if trace and not trace_file.convert(spans, events, region.begin_ps):
        notes.append("trace: it holds only the first 100,000 commands")
    return Result(
        config=config.exported(),
        versions=simulators.versions(config),
        files=simulators.files(config),
        host_seconds=round(time.monotonic() - started, 2),
        busy_cores=_busy_cores(stats),
        write_amplification=loaded_media.write_amplification(stats),
        **figures,
    )


def tenant_figures(workload: Workload, region: Region, tsc_hertz: float) -> dict[str, Any]:
    """Prove one tenant's measurement, and return the fields of a result that are the tenant's."""
    stats, path, demand = region.stats, workload.path, workload.demand()
    timings = workload.timings(region)
    accounting.check_counts(workload, timings, stats)
    direct_share = accounting.direct_share(workload, region)
    breakdown = workload.breakdown(timings, stats, tsc_hertz)
    laws.check(demand.depth, timings, breakdown)
    return {
        "workload": workload.name,
        "ios": timings.ios,
        "iops": round(timings.iops, 1 if timings.ios > 1 else 6),
        "latency_ns": _rounded(timings.latency_ns),
        "breakdown_ns": _rounded(breakdown),
        "permissions_ns": _rounded(path.permissions(stats, tsc_hertz)),
        "timer_overhead_ns": timings.timer_overhead_ns,
        "timeline_iops": timings.timeline_iops,
        "quantiles_ns": timings.quantiles_ns,
        "job_latency_ns": timings.job_latency_ns,
        "direct_share": direct_share,
        "stats": stats,
        "notes": [*path.cautions(demand, stats), *workload.cautions(breakdown is not None)],
    }


def _busy_cores(stats: Stats) -> float | None:
    """Return how many of the guest's cores were not idle, on average."""
    elapsed = stats.get("cpu.elapsed_us")
    return round(stats["cpu.busy_us"] / elapsed, _DIGITS) if elapsed else None


def _rounded(values: dict[str, float] | None) -> dict[str, float] | None:
    # Adding zero turns -0.0 into 0.0.
    return {name: round(v, _DIGITS) + 0.0 for name, v in values.items()} if values else None
