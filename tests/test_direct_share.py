# SPDX-License-Identifier: BSD-3-Clause
"""A row has measured the path that it names, and data reaches the drive as it was given."""

import os
import subprocess

import pytest

import vbasim
from support import assert_clean, debugfs, on

READER = """
    #include <fcntl.h>
    #include <sys/mman.h>
    #include <unistd.h>
    int main(int argc, char **argv) {
        static char block[4096];
        int fd = open("workload.dat", O_RDWR);
        pread(fd, block, 4096, 0);
        volatile char *pages = argc > 1 ? mmap(0, 1 << 20, 3, MAP_SHARED, fd, 0) : 0;
        for (int i = 0; i < 1 << 20; i += 4096)
            pages ? pages[i] : pwrite(fd, block, 4096, i);
    }
"""
SMALL = {"workload.file_size": "1M"}
MIB = 2**20


@pytest.fixture(scope="module")
def readers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readers")
    for name, flags in (("dynamic", []), ("static", ["-static"])):
        command = ["gcc", "-w", *flags, "-xc", "-", "-o", folder / name]
        subprocess.run(command, input=READER.encode(), check=True)
    return SMALL | {"workload.put": [folder / "dynamic", folder / "static"]}


@pytest.mark.parametrize(
    ("path", "program", "cause"),
    [
        ("bypassd", "static", "is statically linked"),
        ("moneta", "dynamic map", "mapped with mmap"),
        # What the child leaves in the page cache reaches the drive only at the unmount.
        ("mediated", "sh -c 'head -c 99999 workload.dat; /opt/static'", "statically linked child"),
        ("bypassd", "dd if=/dev/zero of=new bs=4k count=9", "shim.fallback.append is 9"),
    ],
)
def test_a_point_that_the_kernel_served_fails(readers, path, program, cause):
    with pytest.raises(vbasim.RunError, match=f"did not measure path={path}.*{cause}"):
        vbasim.run(settings=readers | {"path": path, "workload.program": program})


def test_the_share_is_of_the_files_data_and_is_a_column(host, tmp_path):
    # Three quarters are read directly. ext4's own blocks are more than all of it.
    script = (
        "dd if=workload.dat of=/dev/null bs=4k count=2; dd if=workload.dat of=new bs=4k count=1"
    )
    settings = {**on(host), **SMALL, "workload.program": ["sh", "-c", script]}
    table = vbasim.sweep(None, settings, {"path": ["bypassd", "sync"]}, out=tmp_path)
    assert list(table["direct_share"]) == [0.75, 0]
    assert (
        (tmp_path / "results.csv").read_text().splitlines()[0].endswith(",direct_share,elapsed_ns")
    )


@pytest.mark.parametrize(
    ("program", "asked"),
    [("static", {"shim.least_direct": 0}), ("dynamic", {"shim.files": "*.db"})],
)
def test_a_spec_may_ask_for_the_kernel(readers, program, asked):
    assert vbasim.run(settings=readers | asked | {"workload.program": program}).direct_share == 0


def test_choosing_files_excuses_no_static_program(readers):
    with pytest.raises(vbasim.RunError, match="statically linked"):
        vbasim.run(settings=readers | {"shim.files": "*.dat", "workload.program": "static"})


def test_a_process_ends_without_a_wait(host):
    count = 1000 if host == "qemu" else 40
    read = f"dd if=workload.dat of=/dev/null bs=4k count={count} iflag=direct"
    script = {**on(host), "workload.file_size": "4M"}
    script["workload.program"] = ["sh", "-c", f"for i in 1 2 3 4 5; do {read}; done"]
    paths = ["moneta", "bypassd", "sync"]
    moneta, bypassd, kernel = vbasim.sweep(None, script, {"path": paths})["latency_mean_ns"]
    if host == "qemu":
        assert moneta < bypassd < kernel
    # A tick of the timer is 10 ms.
    assert abs(bypassd - moneta) < 5_000_000


def test_zeros_are_stored_and_holes_stay(tmp_path):
    data = tmp_path / "data"
    (data / "deep").mkdir(parents=True)
    (data / "zeros").write_bytes(bytes(MIB))
    (data / "other").write_bytes(b"x" * MIB)
    (data / "deep/mixed").write_bytes((b"a" * 4096 + bytes(8192)) * 50 + bytes(100))
    (data / "deep/twin").hardlink_to(data / "zeros")
    with (data / "sparse").open("wb") as file:
        file.seek(MIB)
        file.write(bytes(2**16) + b"end")
        file.truncate(3 * MIB)
    with (data / "allocated").open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, MIB)
    settings = {**SMALL, "path": "sync", "workload.data": data}
    names = ["zeros", "allocated", "deep/mixed", "sparse"]
    done = vbasim.execute(["stat", "-c", "%b", *names], settings, save_image=tmp_path / "image")
    assert [int(blocks) // 8 for blocks in done.stdout.split()] == [256, 256, 151, 17]
    assert_clean(tmp_path / "image")
    for name in names:
        assert debugfs(tmp_path / "image", f"cat {name}") == (data / name).read_bytes()

    zeros, other = (
        vbasim.run(
            settings=settings
            | {"workload.program": f"dd if={name} of=/dev/null bs=4k iflag=direct"}
        )
        for name in ("zeros", "other")
    )
    assert zeros.stats["ssd.bytes_read"] == other.stats["ssd.bytes_read"] >= MIB
    assert zeros.latency_ns["mean"] == pytest.approx(other.latency_ns["mean"], rel=0.01)
