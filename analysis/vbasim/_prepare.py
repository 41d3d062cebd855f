# SPDX-License-Identifier: BSD-3-Clause
"""The inputs of gem5 scripts that users run themselves."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from . import _layout, _workloads
from ._build import build
from ._errors import InputError
from ._execute import check_program
from ._files import digest
from ._hosts.gem5 import write_machine
from ._out import OutPath, claim
from ._spec import Settings, SpecName, resolve
from ._workloads.program import job_of, mentions_fio


def prepare(
    spec: SpecName = None,
    settings: Settings = None,
    *,
    out: OutPath,
    force: bool = False,
    program: Sequence[str] | None = None,
    put: Iterable[OutPath] = (),
) -> Path:
    """Build the guest for one point, and describe it in `out` for configs/gem5's scripts.

    With `program` and `put`, the job is that program, as in `execute`.
    """
    config = resolve(spec, {**(settings or {}), "host": "gem5"}).single()
    if program is None:
        if put:
            raise InputError("--put: needs a program")
        build("guest", *_workloads.targets(config))
        job, identity = _workloads.job(config), digest("prepare", config.digest())
    else:
        files = check_program(program, config, put)
        build("guest", *(["fio"] if mentions_fio(program) else []))
        job = job_of(program, files)
        identity = digest("prepare", config.digest(), list(program), *files)
    names = [name for name in _layout.MACHINE if config.media or name != "occupied"]
    with claim(out, identity, names, force=force) as folder:
        folder.reserve(names)
        write_machine(folder.path, config, job)
    return folder.path
