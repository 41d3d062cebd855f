# SPDX-License-Identifier: BSD-3-Clause
"""Source trees: the user's own, or Debian's through a private set of apt lists."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .cache import RecipeError, ensure, key, run

_LINUX_PACKAGE = "linux-source-6.12"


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
    if not shutil.which("apt-get"):
        raise RecipeError(f"this is not Debian: set {variable} to a source tree")
    entry = ensure(cache / "sources" / name, f"downloading {name}", partial(_download, name))
    path = next(entry.glob("*.tar.xz" if name == "linux" else "*.dsc"))
    return Source(path, path.name)


def _download(name: str, entry: Path) -> None:
    # A build with nothing to do is quicker without this import.
    from vbasim._base.packages import SUITE, mirrors  # noqa: PLC0415

    main, security = mirrors()
    if not main:
        raise RecipeError(
            f"apt has no source for Debian 12 ({SUITE}): set VBASIM_LINUX_SOURCE, "
            "VBASIM_QEMU_SOURCE and VBASIM_FIO_SOURCE to source trees"
        )
    with tempfile.TemporaryDirectory(dir=entry) as scratch:
        state = Path(scratch)
        (state / "lists/partial").mkdir(parents=True)
        lines = [f"deb-src {main} {SUITE} main"]
        if name == "linux":
            lines = [f"deb {security} {SUITE}-security main"]
        (state / "sources.list").write_text("\n".join(lines) + "\n")
        apt = [
            "apt-get",
            f"-oDir::Etc::SourceList={state}/sources.list",
            f"-oDir::Etc::SourceParts={state}/none",
            f"-oDir::State::Lists={state}/lists",
            f"-oDir::Cache={state}",
            "-oAcquire::Languages=none",
        ]
        run(*apt, "update", "--error-on=any", cwd=state)
        if name != "linux":
            run(*apt, "source", "--download-only", name, cwd=entry)
            return
        run(*apt, "download", _LINUX_PACKAGE, cwd=state)
        package = next(state.glob("*.deb"))
        run("dpkg-deb", "-x", package, "unpacked", cwd=state)
        archive = state / f"unpacked/usr/src/{_LINUX_PACKAGE}.tar.xz"
        archive.rename(entry / f"{package.stem}.tar.xz")
