# SPDX-License-Identifier: BSD-3-Clause
"""Bytes really move."""

import hashlib

import pytest

import vbasim
from support import HOSTS_WITH_SHORT_GEM5, assert_clean, debugfs, on

SIZE = 2**20


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("workload.dat", {"workload.extents": 200}),
        ("new", {"ssd.block_size": "4k", "iommu.cache_ftes": True, "ssd.max_transfer": "16k"}),
    ],
)
@pytest.mark.parametrize("host", HOSTS_WITH_SHORT_GEM5)
def test_the_shim_and_the_kernel_read_each_others_writes(host, programs, tmp_path, file, settings):
    image = tmp_path / "after.img"
    size, requests = (SIZE, 200) if host == "qemu" else (SIZE // 8, 10)
    if host == "gem5":
        # A second shape of drive would cost a second boot.
        settings = {"workload.extents": 20} if file != "new" else {"iommu.cache_ftes": True}
    done = vbasim.execute(
        ["both_ways", file, str(size), str(requests)],
        {**on(host), "workload.file_size": size, **settings},
        put=[programs / "both_ways"],
        save_image=image,
    )
    assert (done.status, done.stderr) == (0, b"")

    stats = done.stats
    assert (stats["shim.direct"], stats["shim.fallback"]) == (int(done.stdout), 0)
    assert stats["ssd.user.commands"] == stats["shim.commands"]
    assert stats["iommu.vba_translations"] == stats["shim.commands"] - stats["shim.flushes"]
    # The kernel served the same process, which revokes nothing.
    assert (stats["iommu.faults"], stats["ssd.errors"], stats["shim.fmaps"]) == (0, 0, 1)

    assert_clean(image)
    expected = debugfs(image, "cat expected")
    assert len(expected) == size
    assert debugfs(image, f"cat {file}") == expected
    if extents := settings.get("workload.extents"):
        assert debugfs(image, f"dump_extents -l {file}").count(b"\n") == 1 + extents


def test_a_run_never_changes_its_image(tmp_path):
    small = {"workload.file_size": "1M", "ssd.free_space": 0}
    first, second = tmp_path / "first, spaced.img", tmp_path / "second.img"
    vbasim.execute(["sh", "-c", "echo one > note"], small, save_image=first)
    before = hashlib.sha256(first.read_bytes()).digest()
    script = "cat note; echo two > note"
    done = vbasim.execute(["sh", "-c", script], {"ssd.image": first}, save_image=second)
    assert done.stdout == b"one\n"
    assert debugfs(second, "cat note") == b"two\n"
    assert hashlib.sha256(first.read_bytes()).digest() == before
    assert first.stat().st_blocks * 512 < first.stat().st_size / 20


def test_linuxs_driver_discards_and_resets():
    script = """
        set -e
        dd if=/dev/urandom of=f bs=64k count=4 2>/dev/null; sync; before=$(md5sum < f)
        cp f gone; sync; rm gone; sync; fstrim .
        echo 1 > /sys/class/nvme/nvme0/reset_controller
        echo 3 > /proc/sys/vm/drop_caches
        [ "$(md5sum < f)" = "$before" ]
        cat /sys/block/nvme0n1/queue/write_zeroes_max_bytes
    """
    done = vbasim.execute(["sh", "-c", script], {"path": "sync"})
    assert done.status == 0, done.stderr
    assert int(done.stdout) > 0
    assert done.stats["ssd.bytes_zeroed"] > 2**30
    assert done.stats["ssd.errors"] == 0


def test_linuxs_driver_polls_without_interrupts():
    job = "--name=a --filename=workload.dat --direct=1 --rw=randread --number_ios=500"
    polled = ["fio", *job.split(), "--ioengine=io_uring", "--hipri"]
    done = vbasim.execute(polled, {"path": "sync"})
    assert done.status == 0, done.stderr
    assert done.stats["ssd.kernel.commands"] - done.stats["ssd.interrupts"] >= 500


def test_a_process_that_gets_no_queue_uses_the_kernel(programs):
    program = ["both_ways", "new", "131072", "10"]
    done = vbasim.execute(program, {"ssd.queues": 2}, put=[programs / "both_ways"])
    assert done.status == 0, done.stderr
    assert done.stats["shim.direct"] == 0
    assert done.stats["shim.fallback.no_queue"] == int(done.stdout)
