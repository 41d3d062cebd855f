# SPDX-License-Identifier: BSD-3-Clause
"""Finished points that sweeps share, each under a hash of its spec, inputs and build."""

from __future__ import annotations

import dataclasses
import os
import shutil
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from threading import Event

from . import _result
from ._config import Config
from ._files import contents, digest, locked, make_whole
from ._places import build_directory, cache_directory
from ._result import Result

VARIABLE = "VBASIM_POINTS"


def place() -> Path:
    chosen = os.environ.get(VARIABLE)
    return Path(chosen).absolute() if chosen else cache_directory() / "points"


@cache
def _own_code() -> str:
    """This package makes the job and turns counts into figures, so it is part of the build."""
    return digest(*sorted(Path(__file__).parent.rglob("*.py")))


def key(config: Config, versions: dict[str, str], *, traced: bool) -> str:
    image_maker = config["host"] != "bench" and contents(build_directory() / "mkfile")
    return digest(config.fingerprint(), versions, image_maker, _own_code(), traced)


def recall(
    entry: Path, config: Config, directory: Path, measure: Callable[[], Result], cancelled: Event
) -> Result:
    """Fill `directory` from the entry, or else by `measure`, and keep that as the entry.

    Of several sweeps that want one point, one measures it while the others wait.
    """
    with locked(entry.with_suffix(".lock"), cancelled=cancelled):
        if (entry / _result.FILE).exists():
            ignored = shutil.ignore_patterns(_result.FILE)
            shutil.copytree(entry, directory, ignore=ignored, dirs_exist_ok=True)
            # The same inputs may lie under other names.
            result = dataclasses.replace(
                _result.read(entry / _result.FILE), config=config.exported()
            )
            _result.save(result, directory)
            return result
        result = measure()
        ignored = shutil.ignore_patterns("job", "*.lock")
        make_whole(entry, partial(shutil.copytree, directory, ignore=ignored, dirs_exist_ok=True))
        return result
