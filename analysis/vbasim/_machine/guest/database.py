# SPDX-License-Identifier: BSD-3-Clause
"""An application's database, which this machine makes once, outside any simulation."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from vbasim._base import debian, libraries
from vbasim._base.errors import RunError
from vbasim._base.files import cached, digest

_FILE_TIME = 10**9


def ensure(creator: Path, environment: Mapping[str, str]) -> Path:
    """Return the directory of the files that a program makes with these settings."""

    def make(entry: Path) -> None:
        done = subprocess.run(
            debian.command(creator),
            cwd=entry,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise RunError(f"the database could not be made: {done.stderr.strip()}")
        for file in entry.iterdir():
            os.utime(file, (_FILE_TIME, _FILE_TIME))

    key = digest(creator, *libraries.needed_by(creator).values(), sorted(environment.items()))
    return cached("databases", key, make)
