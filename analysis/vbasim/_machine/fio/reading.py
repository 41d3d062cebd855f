# SPDX-License-Identifier: BSD-3-Clause
"""Asks our build of fio how it reads a job file (workloads/fio/reader.c)."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from vbasim._base import debian
from vbasim._base.build import build
from vbasim._base.errors import InputError
from vbasim._base.files import read_text, stamp
from vbasim._base.writing import make_directory, write_text
from vbasim._machine.guest.program import built

_LARGEST_FILE = 2**20
_ANSWER = '{\n  "answer"'
_SHOWN_LINES = 6
_SECONDS = 60


@dataclass(frozen=True)
class Option:
    """Its name is the first in fio's manual, and its value has the variables put in."""

    name: str
    value: str | None
    line: str  # as the file has it


@dataclass(frozen=True)
class Section:
    """Each job takes the options of the global sections above it."""

    name: str
    options: tuple[Option, ...]

    def is_global(self) -> bool:
        return self.name == "global"


@dataclass(frozen=True, kw_only=True)
class Job:
    """One thread or process of fio's. A number is 0 if the job sets no such limit."""

    name: str
    group: int
    is_copy: bool  # made by numjobs, from the job before it
    is_reported: bool
    is_thread: bool
    is_direct: bool
    waits_for_all: bool
    waits_for: str = ""
    reads: bool
    writes: bool
    verifies_only: bool
    makes_files: bool
    is_offloaded: bool
    is_zoned: bool
    is_time_based: bool
    depth: int
    block_bytes: int
    files: list[str]
    start: int  # its first offset
    file_bytes: int  # that each of them must have
    io_bytes: int
    ios: int
    loops: int
    rate: int
    runtime_us: int
    ramp_us: int
    delay_us: int


@cache
def _built(fio: Path) -> Path:
    build("fio")
    return fio


def _ask(what: str, environment: Mapping[str, str], *arguments: str | Path, cwd: str) -> list[Any]:
    try:
        done = subprocess.run(
            [
                *debian.command(_built(built("fio"))),
                "--eta=never",
                "--output-format=json",
                *arguments,
            ],
            env={**environment, "VBASIM_FIO_READER": what},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_SECONDS,
            check=False,
        )
        output = done.stdout.decode()
    except subprocess.TimeoutExpired:
        raise InputError(f"fio took more than {_SECONDS} s to read it") from None
    except UnicodeDecodeError:
        raise InputError("it and what it includes must be saved as UTF-8 text") from None
    said, start, answer = output.partition(_ANSWER)
    # fio complains of a fault in an included file, and then goes on without that file.
    if done.returncode or not start or "while parsing include file" in said:
        lines = [line.removeprefix("fio: ")[:200] for line in said.splitlines() if line.strip()]
        raise InputError(f"fio refuses it: {'; '.join(lines[:_SHOWN_LINES]) or 'it crashed'}")
    return list(json.JSONDecoder(strict=False).raw_decode(start + answer)[0]["answer"])


def _option(answer: Mapping[str, Any]) -> Option:
    # fio leaves an empty text out of its JSON.
    value = answer.get("value", "") if answer["has_value"] else None
    return Option(answer.get("name", ""), value, answer.get("line", ""))


# By the job file and all else that fio could see: the files that it read, and its answer.
_known: dict[object, tuple[dict[Path, object], tuple[Section, ...]]] = {}


def sections(file: Path, variables: Mapping[str, str]) -> tuple[Section, ...]:
    """Return a job file's sections. `variables` add to those of our own environment."""
    environment, cwd = {**os.environ, **variables}, os.getcwd()
    key = file, cwd, frozenset(environment.items())
    stamps, found = _known.get(key, ({}, ()))
    if not stamps or any(not path.exists() or stamp(path) != was for path, was in stamps.items()):
        read_text(file, _LARGEST_FILE)
        answer = _ask("sections", environment, "--parse-only", file, cwd=cwd)
        found = tuple(
            Section(
                each.get("name", ""),
                tuple(map(_option, each["options"])),
            )
            for each in answer
            if isinstance(each, dict)
        )
        read = [Path(cwd, each) for each in answer if isinstance(each, str)]
        _known[key] = {path: stamp(path) for path in read}, found
    return found


@lru_cache(maxsize=256)
def jobs(text: str, folders: frozenset[str]) -> list[Job]:
    """Return the jobs of a file that names no path outside `folders`, which fio needs to exist."""
    with tempfile.TemporaryDirectory() as scratch:
        for folder in ("", *folders):
            make_directory(Path(scratch, "drive", folder))
        write_text(file := Path(scratch, "job"), text)
        return [Job(**each) for each in _ask("jobs", {}, file, cwd=f"{scratch}/drive")]
