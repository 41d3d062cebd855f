# SPDX-License-Identifier: BSD-3-Clause
"""Builds the models, the guest and the QEMU and bench hosts.

    scons [BUILD=dir] [CACHE=dir] bench | guest | debug-kernel | qemu | fio | simplessd | tests

Our own code goes to BUILD. Linux, QEMU and fio go to CACHE, where checkouts share them.
Every command of vbasim runs SCons first, so a build with nothing to do has to be quick.
"""

import os
import sys
from pathlib import Path

from SCons.Errors import UserError
from SCons.Node.Alias import default_ans as aliases
from upstream import toolchain
from upstream.cache import RecipeError

# This comes first, or SCons would look for every compiler that it knows.
DefaultEnvironment(tools=[])

ROOT = Path(Dir("#").abspath)
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "analysis/vbasim/_base")]
from places import build_directory, cache_directory

BUILD = Path(ARGUMENTS.get("BUILD", build_directory())).resolve()
CACHE = Path(ARGUMENTS.get("CACHE", cache_directory())).resolve()

BUILD.mkdir(parents=True, exist_ok=True)
SConsignFile(str(BUILD / "signatures"))
SetOption("num_jobs", len(os.sched_getaffinity(0)))
# A source is searched for its #include lines only when it, or a header of it, has changed.
SetOption("implicit_cache", True)
SConscriptChdir(False)

base = Environment(
    tools=["cc", "cxx", "gnulink", "ar"],
    CC="gcc",
    CXX="g++",
    ENV=os.environ,
    CPPPATH=[str(ROOT), str(ROOT / "src"), str(BUILD / "include")],
    CCFLAGS=["-Wall", "-Wextra", "-Werror", "-O2", "-fPIC", f"-ffile-prefix-map={ROOT}/="],
    CFLAGS=["-std=gnu17", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE"],
    CXXFLAGS=["-std=c++20"],
)
if "compile-commands" in COMMAND_LINE_TARGETS:
    base.Tool("compilation_db")
# SCons does not follow the system's headers and libraries, so this value stands for them.
TOOLCHAIN = Value(toolchain.identity())


def found(*patterns):
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def objects(env, variant, sources):
    """Compile sources into BUILD/objects/variant."""
    directory = BUILD / "objects" / variant
    compiled = [
        env.Object(str(directory / source.relative_to(ROOT).with_suffix(".o")), str(source))
        for source in sources
    ]
    env.Depends(compiled, TOOLCHAIN)
    return compiled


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
    return [chosen, TOOLCHAIN, *found(f"site_scons/upstream/{name}.py")]


Export("ROOT BUILD CACHE base found objects recipe upstream_inputs")
# The scripts are read only until every target that was asked for is known.
wanted = COMMAND_LINE_TARGETS or ["bench", "guest", "qemu"]
for name in ("hosts", "guest", "tests"):
    if not all(map(aliases.lookup, wanted)):
        SConscript(f"site_scons/{name}.sconscript")
if "compile-commands" in wanted:
    Alias("compile-commands", base.CompilationDatabase(str(BUILD / "compile_commands.json")))
Default(wanted)
