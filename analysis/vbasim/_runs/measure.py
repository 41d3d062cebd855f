# SPDX-License-Identifier: BSD-3-Clause
"""Simulates one point and turns what it leaves into a result."""

from __future__ import annotations

import time
from pathlib import Path
from threading import Event

from vbasim._base.errors import RunError
from vbasim._base.writing import make_directory, remove_plain, write_bytes
from vbasim._config.config import Config
from vbasim._machine import accounting, cautions, direct_share, laws, workloads
from vbasim._machine.hosts import Hosts
from vbasim._machine.hosts.base import Simulation
from vbasim._results import layout, trace_file
from vbasim._results.record import Record
from vbasim._results.result_file import Result

_DIGITS = 3


def measure(
    config: Config, hosts: Hosts, directory: Path, cancelled: Event, *, trace: bool
) -> Result:
    """Return the result. The simulator's own files, and any trace, go into `directory`."""
    raw = directory / layout.RAW
    for name in layout.raw_files(str(config["host"])):
        remove_plain(directory / name)
    make_directory(raw)
    if trace:
        write_bytes(raw / trace_file.SPANS, b"")
    started = time.monotonic()
    host = hosts[config]
    host.simulate(Simulation(config, workloads.job(config), raw, cancelled=cancelled))
    if config.inputs_have_changed():
        raise RunError("an input file changed after the command had started; run it again")

    record = Record.read(raw)
    record.require_parameters(config.hardware())
    timings = workloads.timings(config, record)
    accounting.check(config, timings, record.stats)
    share = direct_share.share(config, record)
    tsc_hertz = host.tsc_hertz(config)
    breakdown = accounting.breakdown(config, timings, record.stats, tsc_hertz)
    laws.check(config, timings, breakdown)
    permissions = accounting.permissions(config, record.stats, tsc_hertz)

    notes = [*timings.notes, *cautions.cautions(config, record.stats, breakdown is not None)]
    if trace and not trace_file.convert(
        raw / trace_file.SPANS, directory / layout.TRACE, record.begin_ps
    ):
        notes.append("trace: it holds only the first 100,000 commands")
    return Result(
        config=config.exported(),
        versions=hosts.versions(config),
        ios=timings.ios,
        iops=round(timings.iops, 1 if timings.ios > 1 else 6),
        latency_ns=_rounded(timings.latency_ns),
        breakdown_ns=_rounded(breakdown) if breakdown else None,
        timer_overhead_ns=timings.timer_overhead_ns,
        stats=record.stats,
        notes=notes,
        host_seconds=round(time.monotonic() - started, 2),
        timeline_iops=timings.timeline_iops,
        permissions_ns=_rounded(permissions) if permissions else None,
        busy_cores=accounting.busy_cores(record.stats),
        write_amplification=accounting.write_amplification(record.stats),
        quantiles_ns=timings.quantiles_ns,
        job_latency_ns=timings.job_latency_ns,
        direct_share=share,
        files=hosts.files(config),
    )


def _rounded(values: dict[str, float]) -> dict[str, float]:
    # Adding zero turns -0.0 into 0.0.
    return {name: round(value, _DIGITS) + 0.0 for name, value in values.items()}
