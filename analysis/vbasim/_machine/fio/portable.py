# SPDX-License-Identifier: BSD-3-Clause
"""A job file in a form that fio reads alike on any machine."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from vbasim._machine.fio import logs, reading
from vbasim._machine.fio.rewriting import names

VARIABLE = re.compile(r"\$\{([^}]+)\}")

# fio has a shell work out a value with a keyword such as $ncpus, and merges traces as it reads.
_ACTS = re.compile(r"\$(?!\{\w+\})|^\s*include\s|merge_blktrace", re.MULTILINE)


def files(file: Path, variables: Mapping[str, str]) -> dict[str, Path | bytes]:
    """Return the job, with its included files and our environment put in, and its iologs.

    `variables` are the spec's own, which stay as they are written.
    """

    def filled(found: re.Match[str]) -> str:
        return found[0] if found[1] in variables else os.environ.get(found[1], "")

    found: dict[str, Path | bytes] = {}
    lines = []
    for section in reading.sections(file, variables):
        lines.append(f"[{section.name}]")
        for option in section.options:
            if option.name == "read_iolog" and option.value:
                paths = [logs.locate(name, file) for name in names(option.value)]
                own = {f"iolog-{number}": path for number, path in enumerate(paths, len(found))}
                found |= own
                lines.append(f"read_iolog={':'.join(own)}")
            else:
                lines.append(VARIABLE.sub(filled, option.line))
    return found | {file.name: "".join(f"{line}\n" for line in lines).encode()}


def acts_when_read(file: Path, variables: Iterable[str]) -> bool:
    """Say whether fio might start a program, or write a file, just by reading a job."""
    texts = [file.read_text(encoding="utf-8", errors="replace"), *variables]
    # An option's name can be put together from variables.
    builds_a_name = re.search(r"^[^=\n]*\$", texts[0], re.MULTILINE)
    return bool(builds_a_name) or any(map(_ACTS.search, texts))
