# SPDX-License-Identifier: BSD-3-Clause
"""fio, from its unmodified source."""

import pytest

import vbasim
from support import DEVICE_STAGES, assert_clean, on
from vbasim._base.places import ROOT

JOBS = ROOT / "workloads/fio"


def test_verify_passes_over_many_extents(host, tmp_path):
    image = tmp_path / "after.img"
    size = "4m" if host == "qemu" else "256k"
    done = vbasim.execute(
        ["fio", f"--size={size}", "/opt/verify.fio"],
        {**on(host), "workload.file_size": size, "workload.extents": 50},
        put=[JOBS / "verify.fio"],
        save_image=image,
    )
    assert done.status == 0, done.stdout + done.stderr
    assert b"err= 0" in done.stdout
    stats = done.stats
    assert stats["shim.fallback"] == 0
    assert stats["ssd.user.commands"] == stats["shim.commands"] >= stats["shim.direct"] > 30
    assert_clean(image)


@pytest.mark.parametrize("path", ["bypassd", "sync"])
def test_fio_agrees_with_the_load_generator(path):
    ours = vbasim.run(settings={"path": path})
    fio = vbasim.run(settings={"path": path, "workload.fio": JOBS / "randread.fio"})
    # With an engine that does no I/O, all of fio's latency is its own.
    null = ["fio", "--name=null", "--ioengine=null", "--rw=randread", "--size=8m", "--minimal"]
    overhead_ns = 1000 * float(vbasim.execute(null, {"path": path}).stdout.split(b";")[39])
    assert 0 < overhead_ns < 1000
    excess = fio.latency_ns["mean"] - ours.latency_ns["mean"]
    # A real engine runs a few more instructions than that one.
    assert 0 < excess < 1.2 * overhead_ns
    for stage in DEVICE_STAGES:
        assert fio.breakdown_ns[stage] == pytest.approx(ours.breakdown_ns[stage], abs=5)


def test_a_job_that_never_reaches_the_drive_fails(tmp_path):
    job = tmp_path / "job.fio"
    job.write_text("[a]\nfilename=/tmp/in-memory\nsize=64k\nrw=read\n")
    with pytest.raises(vbasim.RunError, match=r"shim\.direct should be at least 16, not 0"):
        vbasim.run(settings={"workload.fio": job})


def test_fios_own_complaint_is_passed_on(tmp_path):
    job = tmp_path / "job.fio"
    job.write_text("[a]\nsize=64k\nno_such_option=1\n")
    with pytest.raises(vbasim.RunError, match="no_such_option"):
        vbasim.run(settings={"workload.fio": job}, out=tmp_path / "out")
    # The failure does not hold the directory against the corrected job.
    job.write_text("[a]\nsize=64k\n")
    assert vbasim.run(settings={"workload.fio": job}, out=tmp_path / "out").ios == 16


READS = "[global]\nfilename=workload.dat\ndirect=1\nrw=randread\nnorandommap\nnumber_ios=300\n"


def run_job(folder, text, settings):
    (folder / "job.fio").write_text(text)
    return vbasim.run(settings={"path": "sync", "workload.fio": folder / "job.fio", **settings})


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return run_job(tmp_path_factory.mktemp("plain"), f"{READS}[a]\n", {})


def test_a_short_job_has_its_true_rate_and_no_start_up(host, tmp_path):
    result = run_job(tmp_path, f"{READS}[a]\nnumber_ios=50\n", {**on(host), "path": "bypassd"})
    assert (result.ios, result.stats["ssd.commands"], result.direct_share) == (50, 50, 1)
    assert 0.8 < result.iops * result.latency_ns["mean"] / 1e9 < 1
    # Making a queue takes 15 times as long. On gem5, fio's first request meets cold caches.
    assert result.latency_ns["p999"] < (2 if host == "qemu" else 4) * result.latency_ns["p50"]


@pytest.mark.parametrize(
    ("jobs", "ios"),
    [
        ("[a]\n[b]\nwait_for=a\n[c]\nwait_for=b", 900),
        ("[a]\n[b]\nstartdelay=150ms", 600),
        ("[a]\n[b]\nstonewall\n[c]\nstonewall\nstats=0", 600),
        ("[a]\ndisable_clat=1\ndisable_slat=1\ndisable_bw=1", 300),
        ("[a]\ngtod_reduce=1\nclocksource=gettimeofday\nunified_rw_reporting=1", 300),
        ("[a]\nbuffered=1\ndirect = 1 ; after all", 300),
    ],
)
def test_jobs_in_turn_and_ways_of_reporting_change_no_figure(tmp_path, plain, jobs, ios):
    result = run_job(tmp_path, f"{READS}{jobs}\n", {})
    assert result.ios == ios
    assert result.iops == pytest.approx(plain.iops, rel=0.02)
    assert result.latency_ns["mean"] == pytest.approx(plain.latency_ns["mean"], rel=0.01)


def test_a_ramp_is_in_neither_the_requests_nor_their_time(tmp_path, plain):
    ramp = "[a]\nnumber_ios=0\ntime_based\nramp_time=20ms\nruntime=10ms\n"
    assert run_job(tmp_path, READS + ramp, {}).iops == pytest.approx(plain.iops, rel=0.02)


def test_groups_that_run_at_once_add_up(tmp_path):
    jobs = "number_ios=1000\nrate_iops=5000\n[a]\n[b]\nnew_group\n"
    assert run_job(tmp_path, READS + jobs, {}).iops == pytest.approx(10_000, rel=0.01)


def test_the_reads_that_verify_follow_the_writes(tmp_path):
    job = "[v]\nfilename=workload.dat\ndirect=1\nrw=write\nsize=2m\nverify=crc32c\n"
    result = run_job(tmp_path, job + "verify_state_save=0\n", {})
    assert result.ios == 1024
    assert result.ios / result.iops * 1e6 == pytest.approx(result.stats["cpu.elapsed_us"], rel=0.01)


@pytest.mark.parametrize(
    ("path", "lines", "named"),
    [
        ("libaio", "ioengine=libaio\n[a]\nbuffered=1", "buffered=1 comes last"),
        ("sync", "buffered=0\n[a]\ndirect=0", "direct=0 comes last"),
        ("sync", "[a]\n[global]\nbuffered\n[b]", "buffered= comes last"),
        ("sync", "[a]\ndirect=${D}", r"direct=\$\{D\} must be a plain number"),
        ("sync", "[a]\nio_submit_mode=offload", "io_submit_mode=offload"),
        ("sync", "[a]\nrw=write\nverify_only", "verify_only"),
    ],
)
def test_a_job_that_would_mislead_is_refused_by_its_option(tmp_path, path, lines, named):
    with pytest.raises(vbasim.InputError, match=named):
        run_job(tmp_path, f"{READS}{lines}\n", {"path": path})
