# SPDX-License-Identifier: BSD-3-Clause
"""An application's database, which this machine makes once, outside any simulation."""

import os
import subprocess
from pathlib import Path

from vbasim._base import libraries
from vbasim._base.errors import RunError
from vbasim._base.files import cached, digest
from vbasim._base.places import build_directory
from vbasim._config.config import Config
from vbasim._machine.guest.settings import settings

# The keys of each application. Those of `_SHAPE` decide its database.
KEYS = {
    "btree": ("app.records", "app.levels"),
    "wiredtiger": ("app.records", "app.page_size", "app.value_size", "app.cache_size", "app.ycsb"),
    "berkeleydb": ("app.records", "app.page_size", "app.value_size", "app.cache_size", "app.index"),
}
_SHAPE = ("app.records", "app.levels", "app.page_size", "app.value_size", "app.index")
_FILE_TIME = 10**9
_MOST_BYTES_BESIDE_A_VALUE = 640


def most_bytes(config: Config) -> int:
    """Bound the size of the database, without making it. Pages may be half empty."""
    each = 3 * config.number("app.value_size") + _MOST_BYTES_BESIDE_A_VALUE
    return config.number("app.records") * each if config.application() else 0


def ensure(config: Config) -> Path:
    """Return the directory of the database's files."""
    creator = build_directory() / f"guest/{config.application()}-create"
    shape = settings(config, *_SHAPE)

    def make(entry: Path) -> None:
        environment = dict(setting.split("=") for setting in shape)
        done = subprocess.run(
            [creator], cwd=entry, env=environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise RunError(f"the database could not be made: {done.stderr.strip()}")
        for file in entry.iterdir():
            os.utime(file, (_FILE_TIME, _FILE_TIME))

    return cached("databases", digest(creator, *libraries.needed_by(creator).values(), shape), make)
