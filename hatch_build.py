# SPDX-License-Identifier: BSD-3-Clause
"""Has a wheel carry the sources that vbasim builds at its first run."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_FOLDERS = ("configs", "guest", "setup", "site_scons", "src", "workloads")
_FILES = ("SConstruct", "packages.txt", "analysis/vbasim/_base/places.py")


class Sources(BuildHookInterface):  # type: ignore[type-arg]
    """An editable install uses the checkout's own."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        # Some are also modules, and Hatch puts a file in only one place.
        self._copies = tempfile.TemporaryDirectory()
        root, copies = Path(self.root), Path(self._copies.name)
        for name in _FOLDERS:
            shutil.copytree(
                root / name, copies / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        for name in _FILES:
            (copies / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, copies / name)
        build_data["force_include"][str(copies)] = "vbasim/_sources"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            self._copies.cleanup()
