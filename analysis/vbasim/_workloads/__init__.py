# SPDX-License-Identifier: BSD-3-Clause
"""What a timed run runs: our generator, or the user's fio job, trace or program."""

from .._config import Config
from .._guest.job import Job, generator_job, generator_target
from .._record import Record
from .._timings import Timings, from_generator
from . import fio, program, replay

_OWN = {"workload.fio": fio, "workload.replay": replay, "workload.program": program}


def check_own(config: Config) -> int:
    """Refuse a user's workload that would not do. Return the most jobs that it has at once."""
    return int(_OWN[str(config.own_workload())].check(config))


def targets(config: Config) -> list[str]:
    """Name what must be built for a run's job, beside the guest."""
    if config.timed_by_fio() or program.mentions_fio([str(config["workload.program"])]):
        return ["fio"]
    is_generated = config["host"] != "bench" and not config.own_workload()
    return [target] if is_generated and (target := generator_target(config)) else []


def job(config: Config) -> Job:
    """Return the job that runs the workload. The guest and its `targets` must be built."""
    own = config.own_workload()
    made: Job = _OWN[own].job(config) if own else generator_job(config)
    return made


def timings(config: Config, record: Record) -> Timings:
    own = config.own_workload()
    found: Timings = _OWN[own].timings(config, record) if own else from_generator(record, config)
    return found
