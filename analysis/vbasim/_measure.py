# SPDX-License-Identifier: BSD-3-Clause
"""Simulates one point and turns what it leaves into a result."""

from __future__ import annotations

import shutil
import time
from pathlib import Path
from threading import Event

from . import _accounting, _fio, _notes, _result, _timings
from ._config import Config
from ._guest.job import Job, generator_job
from ._hosts import Hosts
from ._hosts.base import Simulation
from ._record import Record
from ._result import Result

RAW = "raw"

_DIGITS = 3


def workload_job(config: Config) -> Job:
    """Return the job that runs the config's workload."""
    return _fio.job(config) if config["workload.fio"] else generator_job(config)


def measure(config: Config, hosts: Hosts, directory: Path, cancelled: Event) -> Result:
    """Write result.json into `directory`, and the simulator's own files below it."""
    raw = directory / RAW
    shutil.rmtree(raw, ignore_errors=True)
    raw.mkdir(parents=True)
    started = time.monotonic()
    host = hosts[config]
    host.simulate(Simulation(config, workload_job(config), raw, cancelled=cancelled))

    record = Record.read(raw)
    record.require_parameters(config.hardware())
    fio = config["workload.fio"]
    timings = _fio.timings(record) if fio else _timings.from_generator(record, config)
    _accounting.check(config, timings, record.stats)
    tsc_hertz = host.tsc_hertz(config)
    breakdown = _accounting.breakdown(config, timings, record.stats, tsc_hertz)
    permissions = _accounting.permissions(config, record.stats, tsc_hertz)

    notes = [*timings.notes, *_notes.cautions(config, record.stats, breakdown is not None)]
    result = Result(
        config=config.exported(),
        versions=hosts.versions(config),
        ios=timings.ios,
        iops=round(timings.iops, 1),
        latency_ns=_rounded(timings.latency_ns),
        breakdown_ns=_rounded(breakdown) if breakdown else None,
        timer_overhead_ns=timings.timer_overhead_ns,
        stats=record.stats,
        notes=notes,
        host_seconds=round(time.monotonic() - started, 2),
        timeline_iops=timings.timeline_iops,
        permissions_ns=_rounded(permissions) if permissions else None,
        busy_cores=_accounting.busy_cores(record.stats),
        write_amplification=_accounting.write_amplification(record.stats),
    )
    _result.save(result, directory)
    return result


def _rounded(values: dict[str, float]) -> dict[str, float]:
    # Adding zero turns -0.0 into 0.0.
    return {name: round(value, _DIGITS) + 0.0 for name, value in values.items()}
