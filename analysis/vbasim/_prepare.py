# SPDX-License-Identifier: BSD-3-Clause
"""The inputs of gem5 scripts that users run themselves."""

from pathlib import Path

from ._build import build
from ._files import digest
from ._hosts.gem5 import write_machine
from ._measure import workload_job
from ._out import OutPath, claim
from ._spec import Settings, SpecName, resolve


def prepare(
    spec: SpecName = None, settings: Settings = None, *, out: OutPath, force: bool = False
) -> Path:
    """Build the guest for one point, and describe it in `out` for configs/gem5's scripts."""
    config = resolve(spec, {**(settings or {}), "host": "gem5"}).single()
    build("guest", *(["fio"] if config["workload.fio"] else []))
    with claim(out, digest("prepare", config.digest()), force=force) as directory:
        write_machine(directory, config, workload_job(config))
    return directory
