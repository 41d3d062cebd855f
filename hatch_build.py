# SPDX-License-Identifier: BSD-3-Clause
"""Has a wheel carry the sources that vbasim builds at its first run."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_FOLDERS = ("configs", "guest", "site_scons", "src", "workloads")
_FILES = ("SConstruct", "packages.txt", "analysis/vbasim/_places.py")


class Sources(BuildHookInterface):  # type: ignore[type-arg]
    """An editable install uses the checkout's own."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        root = Path(self.root)
        found = [path for folder in _FOLDERS for path in (root / folder).rglob("*")]
        for path in (*found, *(root / name for name in _FILES)):
            if path.is_file() and "__pycache__" not in path.parts:
                place = f"vbasim/_sources/{path.relative_to(root)}"
                build_data["force_include"][str(path)] = place
