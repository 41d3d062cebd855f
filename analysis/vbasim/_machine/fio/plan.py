# SPDX-License-Identifier: BSD-3-Clause
"""The job that the guest runs in place of the user's, and all that it needs there."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from vbasim._base.errors import InputError
from vbasim._config.units import PS_PER_NS
from vbasim._config.value_kinds import VARIABLES
from vbasim._config.values import Values
from vbasim._machine.fio import logs, reading
from vbasim._machine.fio.portable import VARIABLE
from vbasim._machine.fio.reading import Job, Section
from vbasim._machine.fio.rewriting import CORE_OPTIONS, Rewriter, listed, names, on_drive, written
from vbasim._machine.guest.program import own_path
from vbasim._machine.paths.base import AccessPath

# Whole latencies go into the histogram, files that fio makes get written extents, and it leaves
# no file of its own on the drive.
_FIRST = (("lat_percentiles", "1"), ("overwrite", "1"), ("verify_state_save", "0"))
_ENDLESS = (("time_based", "1"), ("runtime", "1000h"))
# The file that stands for the devices of blktrace's records.
_TRACED = "traced.dat"
_PS_PER_US = 1000 * PS_PER_NS


@dataclass
class Part:
    """A section as the guest has it."""

    name: str
    lines: list[tuple[str, str]]
    # With those of the global sections above it. The last of a name counts, as in fio.
    options: dict[str, str] = field(default_factory=dict)
    logs: list[logs.Log] = field(default_factory=list)


@dataclass
class Plan:
    """Making one asks fio, and raises InputError if fio or we refuse the job."""

    tenant: Values
    file: Path
    engines: Sequence[str]  # those that measure the tenant's path

    def __post_init__(self) -> None:
        variables = VARIABLES.mapping(self.tenant["workload.environment"])
        sections = reading.sections(self.file, variables)
        options = [option for section in sections for option in section.options]
        used = {name for option in options for name in VARIABLE.findall(option.line)}
        self.unset = sorted(used - {*variables, *os.environ})
        has_own_units = any(option.name == "kb_base" for option in options)
        self.rewriter = Rewriter(self.tenant, has_own_units=has_own_units)
        self.guest_files: dict[str, bytes] = {}
        try:
            self._parts = list(self._rewritten(sections))
            self._check_engines()
            self._ask()
            self.is_shortened = self._shorten()
        except InputError as error:
            if not self.unset:
                raise
            unset = ", ".join(f"${{{name}}}" for name in self.unset)
            raise InputError(f"{error}; set {unset}, as with workload.environment") from None

    def _rewritten(self, sections: Sequence[Section]) -> Iterator[Part]:
        shared = dict(first := (*_FIRST, *_ENDLESS * bool(self.tenant["background"])))
        yield Part("global", list(first))
        for section in sections:
            values = ((option.name, self.rewriter.value(option)) for option in section.options)
            lines = [
                ("cpus_allowed" if name == "cpumask" else name, value)
                for name, value in values
                if value is not None
            ]
            part = Part(_job_name(section.name), [_with_job_name(*line) for line in lines])
            if section.is_global():
                shared = _joined(shared, part.lines)
            else:
                part.options = _joined(shared, part.lines)
                self._add_files(part, section.name)
            yield part

    def _add_files(self, part: Part, given_name: str) -> None:
        # A job may have the name of its device, in place of a filename.
        if given_name.startswith("/dev/") and "filename" not in part.options:
            part.lines.append(("filename", listed([part.name])))
        if "read_iolog" not in part.options:
            return
        part.logs = [logs.read(name, self.file) for name in names(part.options["read_iolog"])]
        places = []
        for log in part.logs:
            places.append(own_path(self.tenant, f"/opt/iolog-{len(self.guest_files)}"))
            self.guest_files[places[-1]] = log.data
        part.lines.append(("read_iolog", ":".join(places)))
        if any(log.is_binary for log in part.logs) and "replay_redirect" not in part.options:
            part.lines.append(("replay_redirect", _TRACED))
            part.options["replay_redirect"] = _TRACED

    def _check_engines(self) -> None:
        """This comes first, because fio would load an engine that it lacks as a library."""
        for part in self._parts:
            engine = part.options.get("ioengine", "psync")
            if part.options and engine not in self.engines:
                needed = " or ".join(self.engines[:2])
                fitting = [n for n, path in AccessPath.known.items() if engine in path.fio_engines]
                other = f"path={fitting[0]} takes it" if fitting else "no path takes it"
                raise InputError(
                    f"ioengine={engine}; path={self.tenant['path']} needs {needed}, and {other}"
                )

    def text(self) -> str:
        """Return the job file that the guest runs."""
        return _text(self._parts)

    def _ask(self) -> None:
        # This machine has neither the guest's cores nor its drive.
        data = str(self.tenant["workload.data"])
        here = [
            Part(
                part.name,
                [
                    (name, posixpath.join(data, value) if name == "opendir" else value)
                    for name, value in part.lines
                    if name not in CORE_OPTIONS and (name != "ioengine" or value in self.engines)
                ],
            )
            for part in self._parts
        ]
        parts = [part for part in self._parts if part.options]
        if not parts:
            raise InputError("it has no job")
        self.jobs = reading.jobs(_text(here), frozenset(self.rewriter.folders))
        numbers = accumulate(not job.is_copy for job in self.jobs)
        # The section of each job.
        self.parts = [parts[number - 1] for number in numbers]

    def _shorten(self) -> bool:
        """Shrink all times alike, so that the longest is workload.runtime. No job runs longer."""
        if isinstance(given := self.tenant["workload.runtime"], str):
            return False
        most_us = given // _PS_PER_US
        longest = max(max(job.runtime_us, job.ramp_us, job.delay_us) for job in self.jobs)
        share = most_us / max(longest, most_us)
        for job, part in zip(self.jobs, self.parts, strict=True):
            times = {
                "runtime": max(1, round(job.runtime_us * share)) if job.runtime_us else most_us,
                "ramp_time": round(job.ramp_us * share),
                "startdelay": round(job.delay_us * share),
            }
            part.lines += [] if job.is_copy else [(name, f"{us}us") for name, us in times.items()]
        self._ask()
        return True

    def files(self) -> dict[str, int]:
        """Return the size of each file that is there before fio starts, and 0 for each folder."""
        sizes: dict[str, int] = {}
        for job, part in zip(self.jobs, self.parts, strict=True):
            for name, size in self._files_of(job, part):
                sizes[name] = max(size, sizes.get(name, 0))
        folders = {f"{folder}/": 0 for folder in self.rewriter.folders if folder != "."}
        for name in (*sizes, *folders):
            if clash := sizes.keys() & map(str, Path(name, "." if name in sizes else "x").parents):
                raise InputError(f"{clash.pop()} is both a file and a directory")
        return dict(sorted((folders | sizes).items()))

    def _files_of(self, job: Job, part: Part) -> Iterator[tuple[str, int]]:
        for log in part.logs:
            for name, size in log.sizes.items():
                yield part.options.get("replay_redirect", name), size
        usual = self.tenant.number("workload.file_size")
        # Only opendir gives whole paths, of files that workload.data has.
        for name in (posixpath.normpath(name) for name in job.files if not name.startswith("/")):
            if name != on_drive(name):
                raise InputError(f"the job {job.name} would make {name} outside the drive")
            if job.reads or not job.makes_files or name.startswith("dev/"):
                yield name, job.file_bytes or usual + job.start * (job.start >= usual)


def _job_name(name: str) -> str:
    """fio names a job's files after the job."""
    return on_drive(name) if name.startswith("/") else name


def _with_job_name(name: str, value: str) -> tuple[str, str]:
    return name, _job_name(value) if name in ("name", "wait_for") else value


def _joined(options: Mapping[str, str], lines: Sequence[tuple[str, str]]) -> dict[str, str]:
    """The dictionary keeps the order in which the options were last set."""
    joined = dict(options)
    for name, value in lines:
        joined.pop(name, None)
        joined[name] = value
    return joined


def _text(parts: Sequence[Part]) -> str:
    return "".join(
        f"[{part.name}]\n" + "".join(f"{written(*line)}\n" for line in part.lines) for part in parts
    )
