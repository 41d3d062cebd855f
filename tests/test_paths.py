# SPDX-License-Identifier: BSD-3-Clause
"""libaio, io_uring, passthrough, the SPDK-style queue and the mediated one."""

import json

import pytest

import vbasim
from support import GEM5, SMALL, in_guest, slow
from vbasim._base import debian

FEW = {"workload.ios": 60, "workload.warmup_ios": 10, "workload.file_size": "16M"}
POLL = {"io_uring.completion_poll": True}
FIXED = {"io_uring.fixed_buffers": True}
STEPS = {f"mediated.{step}": True for step in ("shared_region", "direct_dispatch", "skip_lookup")}


def run(path, *settings):
    merged = {key: value for each in (FEW, *settings) for key, value in each.items()}
    return vbasim.run(settings={**merged, "path": path})


@pytest.mark.parametrize("path", ["io_uring", "passthru"])
def test_polling_and_fixed_buffers_each_save_software(path):
    plain, fixed, both = (run(path, *more) for more in ((), (FIXED,), (FIXED, POLL)))
    assert [each.stats["ssd.interrupts"] for each in (plain, fixed, both)] == [60, 60, 0]
    software = [each.breakdown_ns["software"] for each in (plain, fixed, both)]
    assert software[0] > software[1] > software[2] > 0
    assert plain.breakdown_ns["media"] == both.breakdown_ns["media"] == 2269


@pytest.mark.parametrize(
    ("path", "more"),
    [
        ("libaio", {}),
        ("io_uring", POLL),
        ("passthru", {"passthru.unprivileged": True}),
        ("raw", {}),
        ("io_uring", {"io_uring.block_device": True}),
    ],
)
def test_depth_obeys_littles_law(path, more):
    load = {
        "workload.iodepth": 7,
        "workload.batch": 3,
        "workload.ios": 500,
        "workload.rw": "randrw",
    }
    result = run(path, more, load, {"media.read_latency": "200us", "media.write_latency": "200us"})
    assert result.stats["ssd.commands"] == 500
    assert result.stats["ssd.bytes_read"] > 0 < result.stats["ssd.bytes_written"]
    assert 4.5 < result.iops * result.latency_ns["mean"] / 1e9 <= 7


def test_a_raw_queue_costs_the_drives_time_and_translates_no_block():
    bench, qemu = run("raw", {"host": "bench"}), run("raw")
    assert bench.latency_ns["mean"] == pytest.approx(4020, abs=5)
    assert 0 < qemu.latency_ns["mean"] - 4020 < 200
    assert (qemu.stats["iommu.vba_translations"], qemu.stats["ssd.user.commands"]) == (0, 60)


@pytest.mark.parametrize("path", ["raw", "passthru"])
def test_large_requests_keep_within_uneven_extents(path):
    load = {"workload.bs": "100k", "workload.extents": 77, "workload.rw": "randwrite"}
    assert run(path, load, {"ssd.block_size": "4k"}).stats["ssd.bytes_written"] == 60 * 102400


def test_extents_shorter_than_a_request_are_named():
    with pytest.raises(vbasim.RunError, match="extent of 4096 bytes, less than"):
        run("raw", {"workload.bs": "8k", "workload.extents": 4096})


def test_each_step_makes_a_mediated_call_cheaper():
    steps = [{}, {"guest.mitigations": False}, *({key: True} for key in STEPS)]
    slow = {"media.read_latency": "100us"}
    polls = [
        run("mediated", slow, *steps[: count + 1]).stats["driver.mediated_polls"]
        for count in range(len(steps))
    ]
    assert polls == sorted(set(polls))


@pytest.mark.parametrize("machine", [{}, slow({"guest.kernel": "debug", "cpu.cores": 2})], ids=str)
def test_who_may_use_which_queue(programs, machine):
    stats = in_guest(
        programs, "other_queues", {**SMALL, **machine, "path": "sync"}, "other_queues"
    ).stats
    assert stats["driver.mediated_submits"] > 2 * 63


@pytest.mark.parametrize("steps", [{}, STEPS], ids=["none", "all"])
def test_a_program_may_close_a_mediated_queues_descriptor(programs, steps):
    done = in_guest(programs, "closes_all", {**SMALL, **steps, "path": "mediated"}, "closes_all")
    assert (done.stdout, done.stats["shim.direct"], done.stats["shim.fallback"]) == (b"kept", 4, 1)


def test_nvme_cli_identifies_the_drive_and_reads_its_logs():
    script = """nvme smart-log /dev/nvme0 -o json; echo =
        dd if=workload.dat of=/dev/null bs=1000k count=1 iflag=direct
        for log in smart-log id-ctrl error-log fw-log; do nvme $log /dev/nvme0 -o json; echo =; done
        nvme id-ns /dev/ng0n1 -o json; echo =; nvme effects-log /dev/nvme0"""
    settings = {"path": "sync", "ssd.capacity": "20G"}
    done = vbasim.execute(["sh", "-ec", script], settings, put=[debian.file("/usr/sbin/nvme")])
    assert done.status == 0, done.stderr
    *pages, effects = done.stdout.decode().split("=\n")
    before, after, controller, errors, firmware, namespace = map(json.loads, pages)
    assert int(after["data_units_read"]) - int(before["data_units_read"]) in (2, 3)
    assert int(after["host_read_commands"]) - int(before["host_read_commands"]) >= 8
    assert (controller["mn"].strip(), namespace["nsze"]) == ("vbasim SSD", 20 * 2**21)
    assert errors["errors"][0]["error_count"] == 0
    assert "nvme0" in firmware
    assert "Write Zeroes" in effects


@pytest.mark.parametrize("path", ["libaio", "io_uring"])
def test_a_fio_job_uses_the_paths_engine(path, tmp_path):
    job = tmp_path / "job.fio"
    job.write_text(
        f"[a]\nioengine={path}\ndirect=1\niodepth=4\nrw=randread\nfilename=workload.dat\n"
    )
    result = vbasim.run(settings={**SMALL, "path": path, "workload.fio": job})
    assert result.ios == 256
    assert result.stats["ssd.bytes_read"] >= 2**20


@pytest.mark.gem5_short
def test_mediated_programs_on_gem5(programs):
    done = in_guest(
        programs, "closes_all", {**SMALL, **GEM5, **STEPS, "path": "mediated"}, "closes_all"
    )
    assert done.stdout == b"kept"


@pytest.mark.gem5
def test_sq_polling_on_gem5():
    result = run("passthru", GEM5, POLL, FIXED, {"cpu.cores": 4, "io_uring.sq_poll": True})
    assert (result.stats["ssd.commands"], result.stats["ssd.interrupts"]) == (60, 0)
    assert result.busy_cores == pytest.approx(2, abs=0.2)
