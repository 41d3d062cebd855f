# SPDX-License-Identifier: BSD-3-Clause
"""Source trees: the user's own, or Debian's."""

import os
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .cache import RecipeError, ensure, key, run


@dataclass(frozen=True)
class Source:
    """A tree, a Debian source package (.dsc) or a tar archive."""

    path: Path
    identity: str

    def unpack(self, tree: Path) -> None:
        """Make `tree`, which must not exist, a private copy of the source."""
        if self.path.is_dir():
            shutil.copytree(self.path, tree, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        elif self.path.suffix == ".dsc":
            run("dpkg-source", "--no-check", "--no-copy", "-x", self.path, tree, cwd=tree.parent)
        else:
            tree.mkdir()
            run("tar", "-xf", self.path, "--strip-components=1", "--no-same-owner", cwd=tree)


def find(name: str, cache: Path) -> Source:
    """Return the source of "linux", "qemu" or "fio", downloading it if need be."""
    variable = f"VBASIM_{name.upper()}_SOURCE"
    if given := os.environ.get(variable):
        tree = Path(given).resolve()
        if not (tree / "Makefile").is_file():
            raise RecipeError(f"{variable}={given} is not a source tree")
        return Source(tree, key(str(tree), tree / "Makefile"))
    entry = ensure(cache / "sources" / name, f"downloading {name}", partial(_download, name))
    path = next(entry.glob("*.tar.xz" if name == "linux" else "*.dsc"))
    return Source(path, path.name)


def _download(name: str, entry: Path) -> None:
    # A build with nothing to do is quicker without this import.
    from vbasim._base import debian, places  # noqa: PLC0415

    if not (tree := debian.tree()):
        raise RecipeError(f"there is no apt: set VBASIM_{name.upper()}_SOURCE to a source tree")
    run(places.ROOT / "setup/source", tree, name, entry, cwd=entry)
