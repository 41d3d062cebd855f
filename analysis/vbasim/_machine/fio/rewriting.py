# SPDX-License-Identifier: BSD-3-Clause
"""Turns the options of a job that was written for the user's machine into the guest's."""

from __future__ import annotations

import os
import posixpath
import re
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

from vbasim._base.build import tool
from vbasim._base.errors import InputError
from vbasim._config.units import MIB
from vbasim._config.values import Values
from vbasim._machine.fio.reading import Option

_MOUNT = "/mnt/ssd/"
_MOST_CORES = 4096
# No host has more.
_MOST_USED = 32
# These choose only what fio records and how it reports that, or describe the user's machine.
_DROPPED = re.compile(
    r"disable_(lat|clat|slat|bw_measurement)|gtod_\w+|clocksource|unified_rw_reporting"
    r"|[cs]?lat_percentiles|write_(\w+_log|iolog)|numa_\w+|cgroup\w*"
    r"|verify_async_cpus|log_compression_cpus"
)
_LIMITS = {"runtime", "time_based", "number_ios", "io_size", "loops"}
_SIZES = re.compile(r"(bs|ba|(file|io_?)?size|offset|rate|zone)\w*")
_BINARY_UNIT = re.compile(r"(\d) ?([KMGT])iB", re.IGNORECASE)
# fio parts names with a colon that no backslash comes before.
_COLON = re.compile(r"(?<!\\):")
# Stands for the value of an option that has none.
BARE = "\0"
CORE_OPTIONS = ("cpus_allowed", "cpumask", "sqthread_poll_cpu")


def on_drive(name: str) -> str:
    """Return where a path of the user's machine lies, from the top of the simulated drive."""
    if name == "-":
        raise InputError("a file named - is fio's standard input or output, which is on no drive")
    whole = posixpath.normpath(posixpath.join("/", name)) + "/"
    return whole.removeprefix(_MOUNT).strip("/") or "."


def names(value: str) -> list[str]:
    """Return the paths in an option's list."""
    return [name.replace("\\:", ":") for name in _COLON.split(value) if name]


def written(name: str, value: str) -> str:
    return name if value == BARE else f"{name}={value}"


def listed(paths: Iterable[str]) -> str:
    return ":".join(path.replace(":", "\\:") for path in paths)


class Rewriter:
    """Collects, as it goes through a job's options, what they need in the guest."""

    def __init__(self, tenant: Values, *, has_own_units: bool) -> None:
        self._tenant = tenant
        self._has_own_units = has_own_units
        self.has_binary_units = False
        self.folders: set[str] = set()
        self.cores: list[int] = []  # the user's numbers for them

    def value(self, option: Option) -> str | None:
        """Return an option's value in the guest, or None to leave it out."""
        if _DROPPED.fullmatch(option.name) or (
            self._tenant["background"] and option.name in _LIMITS
        ):
            return None
        if option.value is None:
            return BARE
        if not option.value.replace("\t", " ").isprintable() or {*option.value} & {";", "#"}:
            raise InputError(f"{option.line} comes to {option.value!r}, which no job file can hold")
        value = self._with_keywords(option.value)
        if _SIZES.fullmatch(option.name) and not self._has_own_units:
            # Unless told otherwise, fio takes 4KiB for 4,000 bytes.
            value, count = _BINARY_UNIT.subn(r"\1\2", value)
            self.has_binary_units |= bool(count)
        rewrite: dict[str, Callable[[str], str | None]] = {
            "directory": self._folders,
            "filename": lambda value: listed(map(on_drive, names(value))),
            **dict.fromkeys(("filename_format", "replay_redirect"), on_drive),
            "opendir": self._data_folder,
            "cpus_allowed": self._cores,
            "sqthread_poll_cpu": self._cores,
            "cpumask": self._mask,
        }
        try:
            return rewrite[option.name](value) if value and option.name in rewrite else value
        except InputError:
            raise
        except ValueError:
            raise InputError(f"{option.line} does not name cores") from None

    def named_cores(self) -> int:
        return min(len(self.cores), _MOST_USED)

    def _with_keywords(self, value: str) -> str:
        """fio would put in the figures of the machine on which it reads the job."""
        if "$ncpus" in value and self._tenant["cpu.cores"] == "auto":
            raise InputError("$ncpus needs a number for cpu.cores")
        figures = {
            "$ncpus": self._tenant["cpu.cores"],
            "$mb_memory": self._tenant.number("guest.memory") // MIB,
        }
        plain = value
        for word, figure in figures.items():
            plain = plain.replace(word, str(figure))
        if plain == value or not re.search("[-+*/]", plain):
            return plain
        done = subprocess.run(
            [tool("bc")],
            input=re.sub(r"[^-+*/()\d]", "?", "".join(plain.replace("$pagesize", "4096").split()))
            + "\n",
            capture_output=True,
            text=True,
            check=False,
        )
        return done.stdout.strip() or plain

    def _folders(self, value: str) -> str:
        folders = list(map(on_drive, names(value)))
        self.folders.update(folders)
        return listed(folders)

    def _data_folder(self, value: str) -> str:
        folder = on_drive(value)
        data = self._tenant["workload.data"]
        if not (data and os.path.isdir(Path(str(data), folder))):
            raise InputError(f"opendir={value} needs workload.data, with {folder} in it")
        return folder

    def _cores(self, value: str) -> str | None:
        """The cores that a job names become its tenant's first ones."""
        if value == "all":
            return None
        numbers: list[int] = []
        for first, _, last in (part.partition("-") for part in value.split(",")):
            numbers += range(int(first), min(int(last or first), _MOST_CORES) + 1)
        self.cores += [number for number in dict.fromkeys(numbers) if number not in self.cores]
        indices = {self.cores.index(number) % _MOST_USED for number in numbers}
        return ",".join(f"${{VBASIM_CORE_{index}}}" for index in sorted(indices))

    def _mask(self, value: str) -> str | None:
        mask = int(value, 0)
        return self._cores(",".join(str(n) for n in range(mask.bit_length()) if mask >> n & 1))
