# SPDX-License-Identifier: BSD-3-Clause
"""Builds the models, the guest and the QEMU and bench hosts.

    scons [BUILD=dir] [CACHE=dir] bench | guest | debug-kernel | qemu | fio | simplessd | tests

Our own code goes to BUILD. Linux, QEMU and fio go to CACHE, where checkouts share them.
"""

import os
import sys
from pathlib import Path

from SCons.Errors import UserError
from upstream import fio, linux, qemu, simplessd
from upstream.cache import RecipeError

ROOT = Path(Dir("#").abspath)
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "analysis/vbasim")]
from _places import build_directory, cache_directory

from vbasim_parameters import generate

BUILD = Path(ARGUMENTS.get("BUILD", build_directory())).resolve()
CACHE = Path(ARGUMENTS.get("CACHE", cache_directory())).resolve()

BUILD.mkdir(parents=True, exist_ok=True)
SConsignFile(str(BUILD / "signatures"))
SetOption("num_jobs", len(os.sched_getaffinity(0)))
Decider("content-timestamp")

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


# The models and the two hosts that we build.

parameters = BUILD / "include/vbasim_parameters.h"
recipe([parameters], [Value(generate.header())], lambda: parameters.write_text(generate.header()))

MODELS = found(
    "src/model/*.cc", "src/iommu_vba/*.cc", "src/ssd_channels/**/*.cc", "src/hosts/common/*.cc"
)
BENCH_MAIN = ROOT / "src/hosts/bench/main.cc"
BENCH = [source for source in found("src/hosts/bench/*.cc") if source != BENCH_MAIN]
# With no guest, it still keeps the trees and hands out tags as the guest does.
BENCH += found("guest/driver/records.c", "guest/driver/trees.c", "guest/shim/channel.c")

# Most copies are of a few words, for which GCC's own string instructions are slow.
MODEL_SPEED = ["-O3", "-flto=auto", "-mstringop-strategy=libcall"]
fast = base.Clone()
fast.Append(CCFLAGS=MODEL_SPEED, LINKFLAGS=MODEL_SPEED)
library = fast.StaticLibrary(
    str(BUILD / "vbasim"), objects(fast, "host", MODELS + found("src/hosts/qemu/*.cc"))
)
bench = objects(fast, "host", [BENCH_MAIN, *BENCH])
Alias("bench", fast.Program(str(BUILD / "vbasim-bench"), bench + library))

qemu_binary = BUILD / "qemu-system-x86_64"
qemu_files = [
    *found("src/hosts/qemu/*.[ch]", "src/hosts/qemu/meson.build"),
    parameters,
    Path(library[0].abspath),
]
Alias(
    "qemu",
    recipe(
        [qemu_binary, BUILD / "qemu.version"],
        qemu_files + upstream_inputs("qemu"),
        lambda: qemu.link(qemu.tree(CACHE), qemu_files, qemu_binary),
    ),
)

# Our adapter, linked against a SimpleSSD that the user has built. It reaches into the FTL,
# which has no public way to mark pages as written.

if "simplessd" in COMMAND_LINE_TARGETS:
    try:
        theirs = simplessd.find(Path(os.environ.get("VBASIM_SIMPLESSD", "")).expanduser())
    except RecipeError as error:
        raise UserError(str(error)) from None
    adapter_env = base.Clone()
    adapter_env.Append(CXXFLAGS=["-fno-access-control"])
    for folder in theirs.includes:
        adapter_env.Append(CXXFLAGS=["-isystem", Dir(str(folder))])
    exports = File("src/simplessd_adapter/exports.map")
    adapter_objects = objects(adapter_env, "simplessd", found("src/simplessd_adapter/*.cc"))
    binaries = [File(str(binary)) for binary in theirs.binaries]
    adapter = adapter_env.Program(
        str(BUILD / "libvbasim-simplessd.so"),
        adapter_objects + binaries,
        LINKFLAGS=[
            "-shared",
            "-Wl,-z,defs,--wrap=_ZN9SimpleSSD5panicEPKcz",
            f"-Wl,--version-script={exports}",
        ],
    )
    # SCons does not scan system headers, and these may have changed with their library.
    Depends(adapter_objects, binaries)
    Depends(adapter, exports)
    Alias("simplessd", adapter)

# The guest.

GUEST = BUILD / "guest"


def kernel(out, *, debug):
    """Make a kernel and our driver for it, in `out`."""

    def build():
        tree = linux.tree(ROOT, CACHE, debug=debug)
        linux.install(tree, out)
        linux.build_driver(tree, ROOT, out / "vbasim.ko")

    return recipe(
        [out / name for name in ("vmlinux", "bzImage", "linux.version", "vbasim.ko")],
        found("guest/kernel/*", "guest/driver/[a-zK]*", "guest/abi/*") + upstream_inputs("linux"),
        build,
    )


Alias("debug-kernel", kernel(GUEST / "debug", debug=True))
# Its time is part of every result. Both hosts take a step per word of a string instruction.
SHIM_SPEED = [
    "-O3",
    "-flto",
    "-flto-partition=one",
    "-fno-plt",
    "-mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign",
]
shim_env = base.Clone()
shim_env.Append(CCFLAGS=["-fvisibility=hidden", "-ftls-model=initial-exec", *SHIM_SPEED])
TIMING = ["workloads/timing.c", "guest/runtime/control.c"]
GENERATOR = ["workloads/loadgen.c", *TIMING]


def program(name, sources, libraries=()):
    return base.Program(str(GUEST / name), objects(base, "guest", found(*sources)), LIBS=libraries)


def shim(name, ring):
    """Link the shim with one of the two kinds of ring."""
    sources = [s for s in found("guest/shim/*.c") if s.name == ring or not s.match("*ring.c")]
    return base.Program(
        str(GUEST / name),
        objects(shim_env, "shim", sources),
        LINKFLAGS=["-shared", "-Wl,-z,now,-z,defs,-z,initfirst", *SHIM_SPEED],
    )


Alias(
    "guest",
    [
        kernel(GUEST, debug=False),
        program("init", ["guest/runtime/*.c"]),
        program("loadgen", [*GENERATOR, "workloads/requests.c"]),
        program("opentimer", ["workloads/opentimer.c", *TIMING]),
        program("runtimer", ["workloads/runtimer.c", *TIMING]),
        program("replayer", ["workloads/replayer.c", *TIMING]),
        shim("libvbashim.so", "ring.c"),
        shim("libvbashim-mediated.so", "mediated_ring.c"),
        base.Program(
            str(BUILD / "mkfile"),
            objects(base, "host", found("workloads/mkfile.c", "workloads/zeros.c")),
            LIBS=["ext2fs", "com_err"],
        ),
    ],
)

# These need further libraries, so each is built only for a run that uses it.
ENGINES, ENGINE_LIBRARIES = ["workloads/engines/*.c"], ["uring", "aio"]
Alias("pathgen", program("pathgen", [*GENERATOR, "workloads/queued.c", *ENGINES], ENGINE_LIBRARIES))
for name, parts, libraries in (
    ("btree", ENGINES, ENGINE_LIBRARIES),
    ("wiredtiger", ["workloads/applications/ycsb.c"], ["wiredtiger", "m"]),
    ("berkeleydb", [], ["db"]),
):
    own = [f"workloads/applications/{name}.c", *parts]
    timed = [*GENERATOR, "workloads/applications/operations.c", *own]
    Alias(name, program(name, timed, libraries))
    Alias(name, program(f"{name}-create", ["workloads/applications/create.c", *own], libraries))
fio_timer = ROOT / "workloads/fio_timer.c"
control = Path(objects(base, "guest", found("guest/runtime/control.c"))[0][0].abspath)
Alias(
    "fio",
    recipe(
        [GUEST / "fio", GUEST / "fio.flags"],
        [fio_timer, control, *found("workloads/timing.h"), *upstream_inputs("fio")],
        lambda: fio.link(fio.tree(CACHE), ROOT, fio_timer, control, GUEST / "fio"),
    ),
)

# The tests' programs. The model tests run as the hosts are built, and again under sanitizers.

SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
sanitized = base.Clone()
sanitized.Append(CCFLAGS=["-O0", "-D_GLIBCXX_ASSERTIONS", *SANITIZERS], LINKFLAGS=SANITIZERS)
MODEL_TESTS = found("tests/model/*.cc")
for name, env, parts in (
    (
        "model-tests",
        fast,
        objects(base, "host", MODEL_TESTS) + objects(fast, "host", BENCH) + library,
    ),
    (
        "model-tests-sanitized",
        sanitized,
        objects(sanitized, "sanitized", MODEL_TESTS + BENCH + MODELS),
    ),
):
    Alias("tests", env.Program(str(BUILD / "tests" / name), parts, LIBS=["gtest_main", "gtest"]))
queue_media = objects(base, "host", found("examples/queue.c"))
Alias("tests", base.Program(str(BUILD / "tests/libqueue.so"), queue_media, LINKFLAGS=["-shared"]))
own_access = objects(base, "guest", found("guest/shim/ring.c", "guest/shim/channel.c"))
for source in found("tests/guest/*.c"):
    program = str(BUILD / "tests" / source.stem)
    Alias("tests", base.Program(program, objects(base, "guest", [source]) + own_access))

Default("bench", "guest", "qemu")
