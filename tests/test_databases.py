# SPDX-License-Identifier: BSD-3-Clause
"""An application's database depends on the app.* keys alone, and so do its figures."""

import hashlib
import os
import subprocess

import pytest

import vbasim
from vbasim._base import debian, files
from vbasim._base.build import build
from vbasim._base.places import build_directory

USUAL = {"records": 20_000, "levels": 4, "page_size": 0, "value_size": 16}
USUAL |= {"index": "btree", "table": "btree"}
# Values that do not fit in a page, and that leave padding after each item.
LONG = {"records": 2000, "page_size": 512, "value_size": 1001}
ODD = {"value_size": 22, "page_size": 65536}
HASH = {"index": "hash"}

# Another machine has another date, other processors and other leftovers in its memory.
ANOTHER_DATE = """
    #include <sys/syscall.h>
    #include <time.h>
    #include <unistd.h>
    int clock_gettime(clockid_t clock, struct timespec *time) {
        int result = syscall(SYS_clock_gettime, clock, time);
        time->tv_sec += clock == CLOCK_REALTIME ? 123456789 : 0;
        return result;
    }
"""


@pytest.fixture(scope="module")
def another_machine(tmp_path_factory):
    library = tmp_path_factory.mktemp("date") / "date.so"
    compiler = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(compiler, input=ANOTHER_DATE.encode(), check=True)
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    return [*one_core, "env", f"LD_PRELOAD={library}", "MALLOC_PERTURB_=90"]


def create(application, shape, folder, prefix=(), umask=0o022):
    """Make a database, and return the mode and a hash of each file."""
    folder.mkdir()
    environment = {f"app.{key}": str(value) for key, value in (USUAL | shape).items()}
    command = [*prefix, *debian.command(build_directory() / f"guest/{application}-create")]
    subprocess.run(command, cwd=folder, env=environment, umask=umask, check=True)
    return {
        file.name: (file.stat().st_mode, hashlib.sha256(file.read_bytes()).hexdigest())
        for file in folder.iterdir()
    }


@pytest.mark.parametrize(
    ("application", "shape"),
    [
        ("btree", {}),
        *(("wiredtiger", shape) for shape in ({}, LONG, {"table": "lsm"})),
        *(("berkeleydb", shape | index) for shape in ({}, LONG, ODD) for index in ({}, HASH)),
    ],
    ids=str,
)
def test_a_database_has_the_same_bytes_on_any_machine(
    tmp_path, another_machine, application, shape
):
    build(application)
    here = create(application, shape, tmp_path / "here")
    assert here
    assert create(application, shape, tmp_path / "there", another_machine, 0o077) == here


@pytest.mark.parametrize(
    "settings",
    [
        {"workload.application": "wiredtiger", "app.ycsb": "a"},
        {"workload.application": "berkeleydb"},
    ],
    ids=str,
)
def test_separately_made_databases_give_the_same_figures(tmp_path, monkeypatch, settings):
    few = {"workload.ios": 500, "workload.warmup_ios": 20, "workload.file_size": "4k"}
    results = []
    for place in (tmp_path / "first", tmp_path / "second"):
        # Databases and images go to an empty cache. Linux and QEMU stay where they are.
        monkeypatch.setattr(files, "cache_directory", lambda place=place: place)
        monkeypatch.setenv("VBASIM_POINTS", str(place / "points"))
        result = vbasim.run(settings={**few, "app.records": 50_000, **settings})
        results.append((result.latency_ns, result.iops, result.stats))
        assert any((place / "databases").glob("*/*"))
        assert any((place / "images").glob("*/disk.img"))
    assert results[0] == results[1]
