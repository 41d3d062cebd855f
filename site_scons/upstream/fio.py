# SPDX-License-Identifier: BSD-3-Clause
"""fio, from its unmodified source, compiled so that gem5 can run it, and linked with our code."""

import shlex
import shutil
from pathlib import Path

from . import sources, toolchain
from .cache import JOBS, ensure, key, locked, run

# gem5 ignores x87 comparisons, and its xchg breaks Valgrind's marker sequence.
_CFLAGS = "-mlong-double-64 -DNVALGRIND"
_CONFIGURE = (
    f"--extra-cflags={_CFLAGS}",
    "--disable-native",
    "--disable-numa",
    "--disable-rdma",
    "--disable-rados",
    "--disable-rbd",
    "--disable-http",
    "--disable-gfapi",
    "--disable-pmem",
    "--disable-libnfs",
    "--disable-libzbc",
    "--disable-tcmalloc",
)
# Those that decide the layout of fio's structures.
_TIMER_FLAGS = (*_CFLAGS.split(), "-D_GNU_SOURCE", "-DFIO_INTERNAL", "-DBITS_PER_LONG=64")
_OURS = ("-O2", "-Wall", "-Wextra", "-Werror")
_WRAPPED = (
    *("get_io_u", "reset_all_stats", "fio_unpin_memory", "fio_time_init", "do_io_u_trim"),
    *("fio_options_parse", "fopen64"),
)


def tree(cache: Path) -> Path:
    """Return a built fio tree."""
    source = sources.find("fio", cache)

    def build(entry: Path) -> None:
        top = entry / "tree"
        source.unpack(top)
        run("./configure", *_CONFIGURE, cwd=top)
        run("make", JOBS, "fio", cwd=top)

    # fio's configure leaves the libaio engine out if the library is missing.
    has_libaio = str(Path(f"{toolchain.sysroot()}/usr/include/libaio.h").exists())
    entry = cache / f"fio-tree-{key(source.identity, toolchain.sysroot(), has_libaio, *_CONFIGURE)}"
    return ensure(entry, "building fio, about 1 CPU-minute", build) / "tree"


def link(fio: Path, root: Path, wrappers: list[Path], objects: list[Path], binary: Path) -> None:
    """Link `binary` with our sources that wrap fio's calls, and with further objects of ours.

    The flags for those sources are left in fio.flags.
    """
    flags = [*_TIMER_FLAGS, f"-I{root}", "-isystem", str(fio), "-include", f"{fio}/config-host.h"]
    ours = [toolchain.FOR_ANY_MACHINE, *(f"-Wl,--wrap={name}" for name in _WRAPPED)]
    with locked(fio.parent):
        for file in wrappers:
            ours.append(f"vbasim-{file.stem}.o")
            run("gcc", *flags, *_OURS, "-c", file, "-o", ours[-1], cwd=fio)
        for file in objects:
            ours.append(f"vbasim-{file.name}")
            shutil.copy(file, fio / ours[-1])
        (fio / "fio").unlink(missing_ok=True)
        run("make", "fio", f"EXTLIBS={' '.join(ours)}", cwd=fio)
        run("strip", "-o", binary, "fio", cwd=fio)
    binary.with_name("fio.flags").write_text(shlex.join(flags))
