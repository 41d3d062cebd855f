# SPDX-License-Identifier: BSD-3-Clause
"""What a timed run runs: our generator, or the user's fio job, trace or program."""

from pathlib import Path

from vbasim._config.config import FS_BLOCK, Config
from vbasim._machine.guest.image import size as image_size
from vbasim._machine.guest.job import Job, generator_job, generator_target
from vbasim._machine.workloads import fio, program, replay
from vbasim._results.record import Record
from vbasim._results.timings import Timings, from_generator

_OWN = {"workload.fio": fio, "workload.replay": replay, "workload.program": program}
# A page of the largest size, and its record in a log.
_WRITTEN_PER_OPERATION = 72 * 2**10


def check_own(config: Config) -> int:
    """Refuse a user's workload that would not do. Return the most jobs that it has at once."""
    return int(_OWN[str(config.own_workload())].check(config))


def targets(config: Config) -> list[str]:
    """Name what must be built for a run's job, beside the guest."""
    if config["workload.fio"] or program.mentions_fio([str(config["workload.program"])]):
        return ["fio"]
    is_generated = config["host"] != "bench" and not config.own_workload()
    return [target] if is_generated and (target := generator_target(config)) else []


def job(config: Config) -> Job:
    """Return the job that runs the workload. The guest and its `targets` must be built."""
    if config["host"] == "bench":
        return Job([])
    own = config.own_workload()
    made: Job = _OWN[own].job(config) if own else generator_job(config)
    return made


def timings(config: Config, record: Record) -> Timings:
    own = config.own_workload()
    found: Timings = _OWN[own].timings(config, record) if own else from_generator(record, config)
    return found


def most_written(config: Config) -> int:
    """Bound the bytes of the drive that a run writes, which its simulator keeps in memory."""
    if config["host"] == "bench":
        # Its buffers hold zeros, and those take no room.
        return 0
    own = config.own_workload()
    known: int | None = _OWN[own].most_written(config) if own else _generated(config)
    image = Path(str(config["ssd.image"])) if config["ssd.image"] else None
    whole = image.stat().st_size if image else image_size(config)
    return whole if known is None else min(known, whole)


def _generated(config: Config) -> int:
    each = config.number("workload.ios") + config.number("workload.warmup_ios")
    requests = each * config.number("workload.jobs")
    if config.application():
        return 0 if config.application() == "btree" else requests * _WRITTEN_PER_OPERATION
    if "read" in str(config["workload.rw"]):
        return 0
    # A request may touch one page more than it fills.
    written = requests * (config.number("workload.bs") + FS_BLOCK)
    return min(written, config.number("workload.file_size"))
