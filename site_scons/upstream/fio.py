# SPDX-License-Identifier: BSD-3-Clause
"""fio, from its unmodified source, compiled so that gem5 can run it."""

import shutil
from pathlib import Path

from . import sources
from .cache import JOBS, ensure, key, run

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


def install(cache: Path, out: Path) -> None:
    """Put a built, stripped fio into the directory `out`."""
    source = sources.find("fio", cache)

    def build(entry: Path) -> None:
        top = entry / "tree"
        source.unpack(top)
        run("./configure", *_CONFIGURE, cwd=top)
        run("make", JOBS, "fio", cwd=top)
        run("strip", "-o", entry / "fio", "fio", cwd=top)

    # fio's configure leaves the libaio engine out if the library is missing.
    has_libaio = str(Path("/usr/include/libaio.h").exists())
    entry = cache / f"fio-{key(source.identity, has_libaio, *_CONFIGURE)}"
    shutil.copy(ensure(entry, "building fio, about 1 CPU-minute", build) / "fio", out)
