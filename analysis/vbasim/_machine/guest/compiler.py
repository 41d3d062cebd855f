# SPDX-License-Identifier: BSD-3-Clause
"""Compiles the C that a plug-in carries, for the guest."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from vbasim._base import debian
from vbasim._base.build import tool
from vbasim._base.errors import InputError
from vbasim._base.files import cached, digest
from vbasim._base.places import ROOT, build_directory

_FLAGS = ("-std=gnu17", "-D_GNU_SOURCE", "-O2", "-Wall", "-Wextra", "-Werror", "-fPIC")


@cache
def compiled(name: str, source: str, *options: str | Path) -> Path:
    """Return a program or library called `name`. `options` are gcc's, and may name more inputs.

    The source may include vbasim's headers by their paths from the top of the checkout.
    """
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, name)
        paths = (f"-I{ROOT}", f"-ffile-prefix-map={ROOT}/=", "-o", output)
        command = [tool("gcc"), *_FLAGS, *paths, "-xc", "-", "-xnone", *options]
        command.append(f"-Wl,--dynamic-linker={debian.LOADER}")
        done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
        if done.returncode:
            raise InputError(f"{name} does not compile:\n{done.stderr.strip()}")

        def keep(entry: Path) -> None:
            shutil.copy(output, entry)

        return cached("compiled", digest(name, output), keep) / name


def compiled_generator(name: str, source: str) -> Path:
    """Return the load generator, with `source` as the calls of workloads/requests.h."""
    return compiled(name, source, build_directory() / "guest/libgenerator.a", "-lm")
