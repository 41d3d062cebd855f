# SPDX-License-Identifier: BSD-3-Clause
"""Runs a program of the user's in the guest."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vbasim._base import libraries
from vbasim._base.errors import InputError
from vbasim._base.writing import copy
from vbasim._config.config import Config
from vbasim._machine import paths, rules
from vbasim._machine.guest.job import check_put
from vbasim._machine.guest.put import readable
from vbasim._machine.hosts.base import Simulation
from vbasim._machine.hosts.equipment import equipped
from vbasim._machine.simulators import Simulators
from vbasim._machine.workloads import program
from vbasim._results.record import Record
from vbasim._runs.output_folder import OutPath
from vbasim._specs.reader import Settings, parse_settings


@dataclass(frozen=True, kw_only=True)
class Execution:
    """What a program did. The statistics cover it from start to end."""

    status: int  # as a shell gives it: 128 plus the signal, if one ended the program
    stdout: bytes
    stderr: bytes
    stats: dict[str, int]


def execute(
    arguments: Sequence[str],
    settings: Settings = None,
    *,
    put: Iterable[OutPath] = (),
    save_image: OutPath | None = None,
) -> Execution:
    """Run a program, with no shell, in /mnt/ssd, under the shim if the path has one.

    Each file or directory in `put` is copied to /opt, with its shared libraries.
    `save_image` names a new file, a pipe or a device for the drive's final contents.
    """
    config = Config(parse_settings(settings))
    files = check_program(arguments, config, put)
    saved = None if save_image is None else _image_target(Path(save_image))

    config = rules.ready(config, rules.check_execution)
    host = Simulators([config], program.targets_of(arguments))[config]
    job = equipped([program.program_of(arguments, files)], config)
    with tempfile.TemporaryDirectory(prefix="vbasim-") as scratch:
        # The simulator makes a new, sparse file, which a pipe or a device cannot be.
        image = Path(scratch, "image") if saved and saved.exists() else saved
        host.simulate(Simulation(config, host.guest(config, job), Path(scratch), image))
        if saved and image and image != saved:
            copy(image, saved)
        record = Record.read(Path(scratch))
        record.require_parameters(config.hardware())
        region = record.region(0)
        return Execution(
            status=region.status,
            stdout=region.stream("stdout"),
            stderr=region.stream("stderr"),
            stats=region.stats,
        )


def _image_target(given: Path) -> Path:
    """Return where the image goes: to a new file, a pipe or a device, through any link."""
    if given.exists() and not (given.is_file() or given.is_dir()):
        return given.absolute()
    new = Path(os.path.realpath(given))
    if given.is_symlink() and given.is_file() and not given.stat().st_size:
        return given.absolute()
    if os.path.lexists(new) or not os.access(new.parent, os.W_OK):
        raise InputError(f"--save-image {given}: must be a new file in a writable directory")
    return new


def check_program(arguments: Sequence[str], config: Config, put: Iterable[OutPath]) -> list[Path]:
    """Check a program's words, settings and files. Return the files."""
    if isinstance(arguments, str) or not arguments or any("\0" in word for word in arguments):
        raise InputError("the program and its arguments must be a list of words")
    rules.check_execution(config)
    files = readable([put] if isinstance(put, str | os.PathLike) else put, "--put")
    check_put(files, config)
    for file in filter(Path.is_file, files if paths.of(config).has_shim else ()):
        if libraries.is_static(file):
            print(
                f"vbasim: {file} is statically linked, so it runs without the shim", file=sys.stderr
            )
    return files
