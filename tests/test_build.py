# SPDX-License-Identifier: BSD-3-Clause
"""The real SConstruct, with one small program as its target, rebuilds exactly when it must."""

import os
import shutil
import subprocess

import pytest

from vbasim._base import build, debian
from vbasim._base.errors import MissingError
from vbasim._base.places import ROOT

# Taken before conftest.py has each target built only once.
RUN_SCONS = build._run_scons
SCRIPT = """
Import("BUILD base found objects")
Alias("bench", base.Program(str(BUILD / "program"), objects(base, "host", found("src/*.c"))))
"""


class Checkout:
    def __init__(self, root):
        self.root = root
        for name in ("SConstruct", "analysis/vbasim/_base/places.py"):
            self.write(name, (ROOT / name).read_text())
        shutil.copytree(ROOT / "site_scons/upstream", root / "site_scons/upstream")
        self.write("site_scons/hosts.sconscript", SCRIPT)
        self.write("site_scons/guest.sconscript", "raise Exception('it was read')")
        self.write("src/main.c", '#include "a.h"\nint main(void) { return STATUS; }\n')
        self.write("src/a.h", "#define STATUS 1\n")

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def status(self):
        build.build("bench")
        return subprocess.call([self.root / "build/program"])

    def compiled_at(self):
        build.build("bench")
        return (self.root / "build/objects/host/src/main.o").stat().st_mtime_ns


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "_run_scons", RUN_SCONS)
    monkeypatch.setattr(build, "ROOT", tmp_path)
    monkeypatch.setattr(build, "build_directory", lambda: tmp_path / "build")
    return Checkout(tmp_path)


def test_a_changed_source_or_a_lost_product_is_built_again(checkout):
    assert checkout.status() == 1
    checkout.write("src/b.h", "#define STATUS 2\n")
    checkout.write("src/a.h", '#include "b.h"\n')
    assert checkout.status() == 2
    checkout.write("src/b.h", "#define STATUS 3\n")
    assert checkout.status() == 3
    (checkout.root / "src/b.h").unlink()
    with pytest.raises(MissingError, match="building bench failed"):
        checkout.status()
    checkout.write("src/a.h", "#define STATUS 4\n")
    assert checkout.status() == 4
    (checkout.root / "build/program").unlink()
    assert checkout.status() == 4


@pytest.mark.parametrize("name", ["bin/as", "usr/include/linux/version.h", "lib/libaio.so"])
def test_an_upgrade_of_a_tool_or_a_library_rebuilds(checkout, monkeypatch, name):
    """The compiler is the real one, but for where it says that its files are."""
    system = checkout.root / "system"
    checkout.write(system / name, "# version 1\n")
    checkout.write(
        system / "gcc",
        f"""#!/bin/sh
        case $1 in
        -print-sysroot) echo {system};;
        -print-search-dirs) printf 'programs: ={system}/bin\\nlibraries: ={system}/lib\\n';;
        *) exec {build.tool("gcc")} "$@";;
        esac""",
    )
    for file in (system / name, system / "gcc"):
        file.chmod(0o755)
    path = f"{system}{os.pathsep}{debian.search_path()}"
    monkeypatch.setattr(debian, "search_path", lambda: path)
    first = checkout.compiled_at()
    assert checkout.compiled_at() == first
    checkout.write(system / name, "# the next version\n")
    assert checkout.compiled_at() > first
