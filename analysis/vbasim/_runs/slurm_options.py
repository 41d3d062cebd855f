# SPDX-License-Identifier: BSD-3-Clause
"""Turns the user's Slurm options, which may be text, into submitit's parameters."""

from __future__ import annotations

import math
import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from vbasim._base.errors import InputError
from vbasim_parameters.kinds import FLAG

# sbatch takes only one of these.
_MEMORY = ("mem", "mem_per_cpu", "mem_per_gpu")
# sbatch's --time: minutes, minutes:seconds or hours:minutes:seconds, or days and a dash before
# hours, hours:minutes or hours:minutes:seconds.
_TIME = re.compile(r"(?:(\d+)-)?(\d+)(?::(\d+))?(?::(\d+))?", re.ASCII)
_MINUTES_PER_DAY = 24 * 60
# A job's variables would reach the array's tasks, and srun there would take them for options.
# These say where the cluster is, or are the defaults that sbatch's manual lets a user set.
_KEPT = re.compile(r"SLURM_(CONF|CONF_SERVER|CLUSTERS|JWT)|SBATCH_\w+")


def _minutes(given: object) -> int:
    """submitit calculates with the time, so it must be a number."""
    if str(given).upper() in ("INFINITE", "UNLIMITED"):
        return 0
    if not (found := _TIME.fullmatch(str(given).strip())):
        raise ValueError(f"{given!r} is not minutes, [HOURS:]MINUTES:SECONDS or DAYS-HOURS")
    days, *parts = found.groups()
    numbers = [int(part) for part in parts if part]
    if not days and len(numbers) < len(parts):
        numbers.insert(0, 0)
    hours, minutes, seconds = [*numbers, 0, 0][:3]
    return int(days or 0) * _MINUTES_PER_DAY + hours * 60 + minutes + math.ceil(seconds / 60)


def _words(given: Any) -> list[str]:
    return shlex.split(given) if isinstance(given, str) else list(given)


def _lines(given: Any) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _exclusive(given: object) -> object:
    return given if given in ("user", "mcs", "topo") else FLAG.parse(given) or None


def _further(given: Any) -> dict[str, object]:
    """Text has sbatch's options as NAME=VALUE or NAME, with or without their dashes."""
    if isinstance(given, str):
        pairs = (word.lstrip("-").partition("=") for word in shlex.split(given))
        given = {name: value if equals else True for name, equals, value in pairs}
    return {str(name).replace("-", "_"): value for name, value in dict(given).items()}


def _count(given: object) -> int:
    return int(str(given))


_READERS: dict[str, Callable[[Any], object]] = {
    "time": _minutes,
    "setup": _lines,
    "teardown": _lines,
    "srun_args": _words,
    "exclusive": _exclusive,
    "use_srun": FLAG.parse,
    "stderr_to_stdout": FLAG.parse,
    "additional_parameters": _further,
    **dict.fromkeys(("array_parallelism", "signal_delay_s", "nodes", "cpus_per_task"), _count),
}


def read(options: Mapping[str, object]) -> dict[str, Any]:
    """Check the options. A name may have sbatch's dashes."""
    found: dict[str, Any] = {}
    for given_name, given in options.items():
        name = str(given_name).lstrip("-").replace("-", "_")
        try:
            found[name] = _READERS[name](given) if name in _READERS and given is not None else given
        except (ValueError, TypeError) as error:
            raise InputError(f"slurm: {given_name}: {error}") from None
    flat = {**found, **(found.get("additional_parameters") or {})}
    for name, value in flat.items():
        # Each goes on one line of the batch script.
        if isinstance(value, str) and not (name + value).isprintable():
            raise InputError(f"slurm: {name}: must be one line of text")
    if len(memories := [name for name in _MEMORY if flat.get(name) is not None]) > 1:
        raise InputError(f"slurm: {' and '.join(memories)} cannot go together")
    return found


def with_defaults(options: Mapping[str, Any], defaults: Mapping[str, object]) -> dict[str, Any]:
    """Our own figure for memory gives way to any of the user's, in the environment too."""
    flat = {**options, **(options.get("additional_parameters") or {})}
    has_memory = any(flat.get(name) is not None for name in _MEMORY) or any(
        name.startswith("SBATCH_MEM_PER_") for name in os.environ
    )
    return {**defaults, **({"mem": None} if has_memory else {}), **options}


@contextmanager
def outside_any_job() -> Iterator[None]:
    """Hide the variables of the job that we may be running in."""
    import submitit  # noqa: PLC0415 - only sweeps on a cluster need it

    kept = {name: value for name, value in os.environ.items() if _KEPT.fullmatch(name)}
    with submitit.helpers.clean_env():
        os.environ.update(kept)
        yield
