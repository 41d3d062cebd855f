# SPDX-License-Identifier: BSD-3-Clause
"""A guest's job: a program for each tenant, in the form that guest/abi/control.h defines."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from pathlib import Path

from vbasim._base.errors import InputError
from vbasim._base.writing import opened
from vbasim._config.values import Values
from vbasim._machine.guest import code_map, initrd, packages, put
from vbasim._machine.guest.program import Program
from vbasim._machine.guest.put import Link, Source

Job = Sequence[Program]
# A record's kind and its payload. A file stands for its bytes, or in an attachment for its path.
Entry = tuple[int, bytes | Path]

_WORD = 8
_ENVIRONMENT = ("PATH=/opt:/bin:/sbin", "HOME=/tmp", "USER=root")


class _Record(IntEnum):
    END = 0
    ARGUMENT = 1
    ENVIRONMENT = 2
    FILE_NAME = 3
    FILE_DATA = 4
    SELF_MARKS = 5
    NEXT_TENANT = 6
    BACKGROUND = 7
    CORES = 8
    PRIORITY = 9
    PACKAGES = 10
    LINK = 11
    ATTACHMENT = 12
    CODE = 13
    PLACE = 14
    VM = 15
    PREPARE = 16
    MIRROR = 17


def with_inner(job: Job) -> list[Program]:
    """Return the programs of the guest and of its virtual machines."""
    return [each for program in job for each in (program, program.inner) if each]


def files(job: Job) -> dict[str, Source]:
    """Map the guest's paths to the files that the RAM disk lacks. All tenants share them."""
    present = initrd.files() if any(program.put for program in job) else {}
    found: dict[str, Source] = {}
    for program in job:
        needed = (pair for file in program.put for pair in put.with_libraries(file))
        for name, source in (*needed, *program.files.items()):
            other = present.get(name) or found.setdefault(name, source)
            if isinstance(source, Path) and isinstance(other, Path):
                if not source.samefile(other):
                    raise InputError(f"{source} and {other} would both be {name} in the guest")
            elif source != other:
                raise InputError(f"two different files would both be {name} in the guest")
    return found


def packages_of(job: Job) -> list[str]:
    return [name for program in with_inner(job) for name in program.packages]


def check_put(paths: Iterable[Path], config: Values) -> None:
    """Refuse the user's files, before their libraries are looked for, if they are too many."""
    _check_room((source for path in paths for _, source in put.entries(path)), config)


def _check_room(sources: Iterable[Source], config: Values) -> None:
    """Refuse files that the guest's RAM disk could not hold."""
    size = sum(f.stat().st_size if isinstance(f, Path) else len(f) for f in sources)
    if size > config.number("guest.memory") // 3:
        reason = f"the files to put come to {size} bytes, and may take a third of it"
        raise config.refusal("guest.memory", reason)


def write_job(path: Path, job: Iterable[Entry]) -> None:
    with opened(path) as file:
        for kind, payload in job:
            data = _bytes(kind, payload)
            file.write((kind | len(data) << 8).to_bytes(_WORD, "little"))
            file.write(data + bytes(-len(data) % _WORD))


def _bytes(kind: int, payload: bytes | Path) -> bytes:
    if isinstance(payload, bytes):
        return payload
    return os.fsencode(payload) if kind == _Record.ATTACHMENT else payload.read_bytes()


def is_safe(entry: Entry) -> bool:
    """Say whether a record from elsewhere leads a simulator to no other file than its own."""
    kind, payload = entry
    return kind in list(_Record) and not (
        kind == _Record.ATTACHMENT and isinstance(payload, bytes) and payload
    )


def entries(job: Job, config: Values, kernel: str = "") -> Iterator[Entry]:
    """Yield the records of a job, for a kernel of `kernels.of`."""
    wanted = packages_of(job)
    attachments = [packages.image(wanted) if wanted else None]
    attachments += [(each.inner or each).attachment for each in job]
    for path in attachments if any(attachments) else ():
        yield _Record.ATTACHMENT, path or b""
    yield _Record.CODE, code_map.record(kernel)
    for number, program in enumerate(job):
        if program.inner:
            yield _Record.VM, bytes([number])
            yield from _of_one_machine([program.inner], config)
            yield _Record.END, b""
    yield from _of_one_machine(job, config)


def _of_one_machine(job: Job, config: Values) -> Iterator[Entry]:
    shared = files(job)
    _check_room(shared.values(), config)
    if any(program.packages for program in job):
        yield _Record.PACKAGES, b""
    for name, source in shared.items():
        yield _Record.FILE_NAME, os.fsencode(name)
        if isinstance(source, Link):
            yield _Record.LINK, os.fsencode(source.target)
        elif not name.endswith("/"):
            yield _Record.FILE_DATA, source
    for index, program in enumerate(job):
        if index:
            yield _Record.NEXT_TENANT, b""
        yield from _of_tenant(program)


def _of_tenant(program: Program) -> Iterator[tuple[_Record, bytes]]:
    for word in program.arguments:
        yield _Record.ARGUMENT, os.fsencode(word)
    # The last value of a variable counts.
    entries = (*_ENVIRONMENT, *program.environment)
    for entry in {entry.partition("=")[0]: entry for entry in entries}.values():
        yield _Record.ENVIRONMENT, entry.encode()
    if program.self_marks:
        yield _Record.SELF_MARKS, b""
    if program.is_background:
        yield _Record.BACKGROUND, b""
    if program.cores:
        yield _Record.CORES, bytes(program.cores)
    if program.priority is not None:
        yield _Record.PRIORITY, bytes([program.priority])
    if program.place:
        yield _Record.PLACE, bytes([*program.place, *program.further_namespaces])
    for word in program.preparation:
        yield _Record.PREPARE, os.fsencode(word)
    if program.mirror:
        yield _Record.MIRROR, bytes(program.mirror)
