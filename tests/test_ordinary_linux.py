# SPDX-License-Identifier: BSD-3-Clause
"""What a program finds in the guest: Linux's usual services, directories and packages."""

import shutil

import pytest

import vbasim
from support import HOSTS_WITH_SHORT_GEM5, in_guest, on, slow
from vbasim._base import debian


@pytest.mark.parametrize("host", HOSTS_WITH_SHORT_GEM5)
def test_sockets_shared_memory_and_users(programs, host):
    done = in_guest(programs, "ordinary; whoami; echo a | cat /dev/stdin", on(host), "ordinary")
    assert done.stdout == b"root\na\n"


def test_a_directory_is_put_whole(tmp_path):
    top = tmp_path / "my tools"
    for folder in ("bin", "empty"):
        (top / folder).mkdir(parents=True)
    shutil.copy(debian.file("/usr/bin/sqlite3"), top / "bin/query")
    (top / "inside").symlink_to(top / "bin")
    (tmp_path / "far").write_text("far\n")
    (top / "outside").symlink_to(tmp_path / "far")
    script = (
        "cd '/opt/my tools'; ls empty; readlink inside; cat outside; inside/query '' 'select 7'"
    )
    done = vbasim.execute(["sh", "-ec", script], put=[top / "."])
    assert (done.stdout, done.stderr) == (b"bin\nfar\n7\n", b"")


def test_python_runs_from_its_package():
    result = vbasim.run("python", {"cpu.cores": 1})
    assert (result.ios, result.stats["shim.direct"]) == (2000, 2000)
    assert result.metrics["reads_per_s"] == pytest.approx(result.iops, rel=0.02)
    assert "system packages" in result.files


@pytest.mark.gem5_short
def test_a_package_on_gem5():
    done = vbasim.execute(
        ["sqlite3", "", "select 6 * 7"], on("gem5") | {"workload.packages": "sqlite3"}
    )
    assert done.stdout == b"42\n"


@pytest.mark.slow
def test_a_package_that_debian_lacks_is_named():
    with pytest.raises(vbasim.InputError, match="Unable to locate package no-such-thing"):
        vbasim.execute(["true"], {"workload.packages": "no-such-thing"})


@pytest.mark.parametrize(
    ("spec", "least"),
    [slow("sqlite", 2000), slow("db-bench", 4000), slow("postgresql", 900), slow("mariadb", 800)],
)
def test_each_database_reads_more_quickly_without_the_kernel(spec, least):
    direct, kernel = (vbasim.run(spec, {"path": path}) for path in ("bypassd", "sync"))
    assert direct.stats["shim.direct.reads"] >= least
    assert direct.latency_ns["p50"] < kernel.latency_ns["p50"]
    assert not any(note.startswith("crowded") for note in direct.notes)
