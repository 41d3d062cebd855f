# SPDX-License-Identifier: BSD-3-Clause
"""Runs points on a Slurm cluster, as one job array. They report through their directories."""

from __future__ import annotations

import shutil
import subprocess
import time
from collections.abc import Generator, Mapping, Sequence
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from vbasim._base.errors import InputError, MissingError, RunError
from vbasim._base.writing import make_directory
from vbasim._config.config import Config
from vbasim._machine import plugins
from vbasim._results import point_folder
from vbasim._results.point_folder import Point
from vbasim._runs import slurm_options
from vbasim._runs.attempt import Attempts
from vbasim._runs.local_runner import memory_needed
from vbasim._runs.output_folder import Folder

FOLDER = "slurm-logs"

# Slurm's default MaxArraySize allows that many.
_MOST_TASKS = 1000
_MINUTES_PER_POINT = 120
_PYTHON_BYTES = 2**28
_LONGEST_POLL_SECONDS = 30
# A shared file system may show a finished task's files this late.
_LATE_FILES_SECONDS = 60
_LOG_LINES = 30


def check(out: object, options: Mapping[str, object]) -> None:
    """Refuse a sweep that could not be submitted."""
    if out is None:
        raise InputError("slurm: needs `out`, a directory that the cluster's nodes share")
    if "%" in (path := str(Path(str(out)).absolute())) or not path.isprintable():
        raise InputError(f"{out}: Slurm cannot keep its logs under a path with % or a line break")
    slurm_options.read(options)
    for command in ("sbatch", "srun", "squeue", "scancel"):
        if not shutil.which(command):
            raise MissingError(f"slurm: its {command} is not on the PATH")


def _task(attempts: Attempts, configs: Sequence[Config], plugin_files: Sequence[Path]) -> None:
    for file in plugin_files:
        plugins.load_plugin(file)
    for config in configs:
        attempts.run(config, Event())


def _submit(
    attempts: Attempts,
    tasks: Sequence[Sequence[Config]],
    workers: int | None,
    options: Mapping[str, object],
) -> list[Any]:
    import submitit  # noqa: PLC0415 - only these sweeps need it

    most_bytes = max(memory_needed(config) for task in tasks for config in task) + _PYTHON_BYTES
    defaults = {
        "job_name": "vbasim",
        "time": _MINUTES_PER_POINT * len(tasks[0]),
        "mem": f"{most_bytes // 2**20}M",
        "cpus_per_task": 1,
        "array_parallelism": workers or len(tasks),
    }
    executor = submitit.SlurmExecutor(attempts.directory / FOLDER)
    try:
        executor.update_parameters(
            **slurm_options.with_defaults(slurm_options.read(options), defaults)
        )
        task = partial(_task, attempts, plugin_files=list(plugins.loaded()))
        with slurm_options.outside_any_job():
            return list(executor.map_array(task, tasks))
    except (ValueError, TypeError, AssertionError) as error:
        raise InputError(f"slurm: {error}") from None
    except submitit.core.utils.FailedJobError as error:
        raise RunError(f"Slurm refused the job: {error}") from None


def _files_of(job: Any) -> list[Path]:
    kinds = ("submission_file", "submitted_pickle", "result_pickle", "stdout", "stderr")
    return [getattr(job.paths, kind) for kind in kinds]


def _queued(array: str) -> set[str] | None:
    """Return the tasks that have yet to end, or None if Slurm does not answer."""
    command = ["squeue", "--noheader", "--array", "--all", "--format=%i", f"--jobs={array}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode and "Invalid job id" not in done.stderr:
        return None
    return set(done.stdout.split())


def _lost(attempts: Attempts, config: Config, job: Any) -> Point:
    log = ((job.stderr() or "").strip() or "(no log)").splitlines()[-_LOG_LINES:]
    summary = f"Slurm's job {job.job_id} ended before the point did"
    point = Point(config, "failed", error="\n".join([summary, *log]))
    make_directory(attempts.place(config))
    point_folder.save_failure(point, attempts.place(config))
    return point


def run(
    folder: Folder,
    attempts: Attempts,
    configs: Sequence[Config],
    workers: int | None,
    options: Mapping[str, object],
) -> Generator[Point, None, None]:
    """Yield the points as they end. Closing it early cancels the array."""
    tasks = [configs[start::_MOST_TASKS] for start in range(min(len(configs), _MOST_TASKS))]
    if not (folder.path / FOLDER).exists():
        folder.reserve([FOLDER])
    jobs = _submit(attempts, tasks, workers, options)
    folder.adopt(path for job in jobs for path in _files_of(job))
    array = jobs[0].job_id.partition("_")[0]
    waiting = [(config, job) for task, job in zip(tasks, jobs, strict=True) for config in task]
    started = time.monotonic()
    ended: dict[str, float] = {}
    try:
        while waiting:
            time.sleep(min(_LONGEST_POLL_SECONDS, 0.5 + (time.monotonic() - started) / 50))
            queued, now = _queued(array), time.monotonic()
            left = []
            for config, job in waiting:
                if queued is None or job.job_id in queued:
                    ended.pop(job.job_id, None)
                else:
                    ended.setdefault(job.job_id, now)
                if point := attempts.saved(config):
                    yield point
                elif now - ended.get(job.job_id, now) > _LATE_FILES_SECONDS:
                    yield _lost(attempts, config, job)
                else:
                    left.append((config, job))
            waiting = left
    finally:
        if waiting:
            subprocess.run(["scancel", array], capture_output=True, check=False)
            # submitit's tasks ignore the SIGTERM that comes first.
            subprocess.run(["scancel", "--signal=KILL", array], capture_output=True, check=False)
