# SPDX-License-Identifier: BSD-3-Clause
"""A guest's job, in the form that guest/abi/control.h defines."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from vbasim._base import libraries
from vbasim._base.errors import InputError
from vbasim._base.places import build_directory
from vbasim._base.writing import opened
from vbasim._config.config import PS_PER_NS, Config
from vbasim._config.keys import ENGINE_PATHS
from vbasim._machine.guest import image, initrd
from vbasim._machine.guest.settings import settings

_WORD = 8


class _Record(IntEnum):
    ARGUMENT = 1
    ENVIRONMENT = 2
    FILE_NAME = 3
    FILE_DATA = 4
    SELF_MARKS = 5


@dataclass
class Job:
    """A program, and the files that it needs beyond the RAM disk."""

    arguments: Sequence[str]
    files: dict[str, Path | bytes] = field(default_factory=dict)
    self_marks: bool = False
    environment: Sequence[str] = ()

    def put(self, paths: Iterable[Path]) -> None:
        """Add files under /opt, with the libraries that they need."""
        present = initrd.files()
        for path in paths:
            for name, source in {f"/opt/{path.name}": path, **libraries.needed_by(path)}.items():
                other = present.get(name) or self.files.setdefault(name, source)
                if isinstance(other, Path) and not other.samefile(source):
                    raise InputError(f"{source} and {other} would both be {name} in the guest")

    def has_fio(self) -> bool:
        return "/opt/fio" in self.files

    def put_fio(self) -> None:
        """Add our build of fio, unless the user has brought one."""
        if not self.has_fio():
            self.put([build_directory() / "guest/fio"])

    def write(self, path: Path, config: Config) -> None:
        """Write the job file."""
        check_room(self.files.values(), config)
        environment = ["PATH=/opt:/bin", "HOME=/tmp", *self.environment]
        if config.has_shim():
            environment += _shim_environment(config)

        records = [(_Record.ARGUMENT, os.fsencode(word)) for word in self.arguments]
        records += [(_Record.ENVIRONMENT, word.encode()) for word in environment]
        for name, source in self.files.items():
            data = source if isinstance(source, bytes) else source.read_bytes()
            records += [(_Record.FILE_NAME, os.fsencode(name)), (_Record.FILE_DATA, data)]
        if self.self_marks:
            records.append((_Record.SELF_MARKS, b""))
        with opened(path) as file:
            for kind, data in records:
                file.write((kind | len(data) << 8).to_bytes(_WORD, "little"))
                file.write(data + bytes(-len(data) % _WORD))


def check_room(files: Iterable[Path | bytes], config: Config) -> None:
    """Refuse files that the guest's RAM disk could not hold."""
    size = sum(len(f) if isinstance(f, bytes) else f.stat().st_size for f in files)
    if size > config.number("guest.memory") // 3:
        raise InputError(
            f"guest.memory={config.text('guest.memory')}: the files to put come to "
            f"{size} bytes, and may take a third of it"
        )


def _shim_environment(config: Config) -> list[str]:
    if config["path"] == "mediated":
        environment = [f"LD_PRELOAD={initrd.MEDIATED_SHIM}", *settings(config, "mediated.")]
    else:
        environment = [f"LD_PRELOAD={initrd.SHIM}"]
    if "shim.files" in config.changed():
        environment.append(f"VBASIM_SHIM_FILES={config['shim.files']}")
    if config["path"] == "moneta":
        environment += [
            f"VBASIM_MONETA_COMPLETION={config['moneta.completion']}",
            f"VBASIM_MONETA_MERGE={config.text('moneta.merge')}",
            f"VBASIM_MONETA_ALLOCATION={config['moneta.allocation']}",
        ]
    elif config["shim.optimised_append"]:
        environment.append(f"VBASIM_SHIM_APPEND_RESERVE={config['shim.append_reserve']}")
    return environment


def generator_arguments(config: Config, place: str) -> list[str]:
    """Return the workload as the load generator and the bench host take it."""
    flags = {
        "-t": config["workload.interval"] != "none",
        "-P": config["workload.processes"],
        "-p": config["workload.prime"],
        "-a": config["workload.extent_layout"] == "adjacent",
    }
    options = [flag for flag, given in flags.items() if given]
    options += ["-d", str(config["workload.iodepth"]), "-e", str(config.extents())]
    for option, key in (("-r", "workload.revoke_at"), ("-c", "workload.change_interval")):
        if config[key] != "never":
            options += [option, str(config.number(key) // PS_PER_NS)]
    names = ("bs", "file_size", "jobs", "ios", "warmup_ios")
    keys = [*(f"workload.{name}" for name in names), "seed"]
    operands = [str(config["workload.rw"]), *(str(config.number(key)) for key in keys)]
    return [*options, place, *operands]


def generator_target(config: Config) -> str | None:
    """Name the build of the load generator that a run needs, unless the RAM disk has it."""
    return config.application() or ("pathgen" if config["path"] in ENGINE_PATHS else None)


def generator_job(config: Config) -> Job:
    """Return the job that runs workload.*."""
    if config["workload.measure"] == "open":
        counts = (str(config.number(f"workload.{name}")) for name in ("ios", "warmup_ios"))
        arguments = [str(config["workload.file_table"]), *counts]
        return Job([initrd.OPEN_TIMER, image.WORKLOAD_FILE, *arguments], self_marks=True)
    target = generator_target(config)
    arguments = generator_arguments(config, image.WORKLOAD_FILE)
    job = Job([target or initrd.LOAD_GENERATOR, *arguments], self_marks=True)
    if target:
        job.put([build_directory() / "guest" / target])
        keys = ("path", "workload.batch", "ssd.block_size", "app.", "io_uring.", "passthru.")
        job.environment = settings(config, *keys)
    return job
