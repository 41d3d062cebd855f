# SPDX-License-Identifier: BSD-3-Clause
"""Builds the models, the guest and the QEMU and bench hosts.

    scons [BUILD=dir] [CACHE=dir] bench | guest | debug-kernel | qemu | fio | simplessd | tests

Our own code goes to BUILD. Linux, QEMU and fio go to CACHE, where checkouts share them.
"""

import os
import sys
from pathlib import Path

from SCons.Errors import UserError
from upstream.cache import RecipeError

ROOT = Path(Dir("#").abspath)
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "analysis/vbasim/_base")]
from places import build_directory, cache_directory

BUILD = Path(ARGUMENTS.get("BUILD", build_directory())).resolve()
CACHE = Path(ARGUMENTS.get("CACHE", cache_directory())).resolve()

BUILD.mkdir(parents=True, exist_ok=True)
SConsignFile(str(BUILD / "signatures"))
SetOption("num_jobs", len(os.sched_getaffinity(0)))
Decider("content-timestamp")
SConscriptChdir(False)

base = Environment(
    tools=["gcc", "g++", "gnulink", "ar", "compilation_db"],
    ENV=os.environ,
    CPPPATH=[str(ROOT), str(ROOT / "src"), str(BUILD / "include")],
    CCFLAGS=["-Wall", "-Wextra", "-Werror", "-O2", "-fPIC", f"-ffile-prefix-map={ROOT}/="],
    CFLAGS=["-std=gnu17", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE"],
    CXXFLAGS=["-std=c++20"],
)
Alias("compile-commands", base.CompilationDatabase(str(BUILD / "compile_commands.json")))


def found(*patterns):
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def objects(env, variant, sources):
    """Compile sources into BUILD/objects/variant."""
    directory = BUILD / "objects" / variant
    return [
        env.Object(str(directory / source.relative_to(ROOT).with_suffix(".o")), str(source))
        for source in sources
    ]


def recipe(targets, sources, action):
    """Make targets with a Python function of no arguments."""

    def run(target, source, env):
        try:
            action()
        except RecipeError as error:
            raise UserError(str(error)) from None

    inputs = [str(source) if isinstance(source, Path) else source for source in sources]
    return base.Command([str(target) for target in targets], inputs, Action(run, None))


def upstream_inputs(name):
    """What an upstream build depends on, besides the files of ours that it takes in."""
    chosen = Value((str(CACHE), os.environ.get(f"VBASIM_{name.upper()}_SOURCE")))
    return [chosen, *found(f"site_scons/upstream/{name}.py")]


Export("ROOT BUILD CACHE base found objects recipe upstream_inputs")
for name in ("hosts", "guest", "tests"):
    SConscript(f"site_scons/{name}.sconscript")
Default("bench", "guest", "qemu")
