# SPDX-License-Identifier: BSD-3-Clause
"""fio, from its unmodified source."""

import pytest

import vbasim
from support import DEVICE_STAGES, assert_clean, on
from trace_samples import saved
from vbasim._base.places import ROOT
from vbasim._machine import workloads
from vbasim._specs.reader import resolve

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


def test_fios_own_complaint_is_passed_on(tmp_path):
    job = tmp_path / "job.fio"
    job.write_text("[a]\nsize=64k\nno_such_option=1\n")
    with pytest.raises(vbasim.InputError, match="no_such_option"):
        vbasim.run(settings={"workload.fio": job})


def test_a_job_files_kib_are_1024_bytes(tmp_path):
    job = saved(tmp_path, "; mine\n[a]\nfilename=workload.dat\nbs=4KiB # a page\nsize=1 MiB\n")
    result = vbasim.run(settings={"workload.fio": job})
    assert (result.ios, result.stats["shim.commands"]) == (256, 256)
    assert any(note.startswith("units:") for note in result.notes)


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
    # The rest is fio's own time between requests, which is long on gem5's in-order core.
    assert (0.8 if host == "qemu" else 0.75) < result.iops * result.latency_ns["mean"] / 1e9 < 1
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


def test_groups_are_apart_and_add_up(tmp_path):
    jobs = (
        "number_ios=1000\nrate_iops=5000\ngroup_reporting\n[a]\n[=b 2]\nnew_group\nrw=randwrite\n"
    )
    (tmp_path / "job.fio").write_text(READS + jobs)
    settings = {"path": "sync", "workload.fio": tmp_path / "job.fio"}
    (row,) = vbasim.sweep(None, settings, out=tmp_path / "out", progress=False).to_dict("records")
    assert row["iops"] == pytest.approx(10_000, rel=0.01)
    assert [row["a.iops"], row["job_b_2.iops"]] == pytest.approx([5000, 5000], rel=0.01)
    assert (row["a.reads.ios"], row["job_b_2.writes.ios"]) == (1000, 1000)
    assert "a.writes.ios" not in row


def test_a_job_without_stats_is_load_until_the_others_end(tmp_path, plain):
    load = "[load]\nstats=0\nbs=128k\nnumber_ios=0\ntime_based\nruntime=60\n[a]\n"
    result = run_job(tmp_path, READS + load, {})
    assert [(name, own["background"]) for name, own in result.tenants.items()] == [
        ("load", True),
        ("a", False),
    ]
    assert result.ios == result.tenants["a"]["ios"] == 300
    assert result.latency_ns["mean"] > 1.2 * plain.latency_ns["mean"]
    assert result.stats["cpu.elapsed_us"] == pytest.approx(300e6 / result.iops, rel=0.05)


def test_files_lie_on_the_drive_whatever_their_names(tmp_path, plain):
    jobs = """
        [global]\ndirect=1\nrw=randread\nnumber_ios=100\nstonewall
        [mount]\nfilename=/data/fast/table.bin\nsize=1G
        [device]\nfilename=/dev/nvme0n1
        [/dev/sdb]
        [ram]\ndirectory=/tmp\nnrfiles=3\nsize=3m
        [above]\nfilename=../../a\\:b\noffset=1m\nsize=1m
        [longer]\nfilename=/mnt/ssd/workload.dat\nsize=2G
    """
    result = run_job(tmp_path, jobs, {})
    assert (result.ios, result.stats["ssd.bytes_written"]) == (600, 0)
    for own in result.tenants.values():
        assert own["latency_ns"]["p50"] == pytest.approx(plain.latency_ns["p50"], rel=0.02)


def test_trims_and_syncs_are_apart(tmp_path):
    jobs = "number_ios=40\n[a]\nrw=randwrite\nfdatasync=4\n[b]\nstonewall\nrw=randtrim\n"
    result = run_job(tmp_path, READS + jobs, {})
    assert result.tenants["a"]["flushes"]["ios"] == pytest.approx(10, abs=1)
    assert (
        result.tenants["b"]["trims"]["ios"] * 4096 == result.stats["ssd.bytes_zeroed"] == 40 * 4096
    )


def test_includes_variables_and_a_shorter_time(tmp_path, monkeypatch, capfd):
    (tmp_path / "common.inc").write_text("direct=${D}\nbs=${BS}\n", "utf-8-sig", newline="\r\n")
    monkeypatch.setenv("D", "1")
    job = "[a]\ninclude common.inc\nfilename=/x\ncpus_allowed=40\n"
    job += "time_based\nramp_time=10\nruntime=1m\n"
    short = {"workload.runtime": "6ms", "workload.environment": "BS=8k"}
    result = run_job(tmp_path, job, short)
    assert result.ios / result.iops == pytest.approx(0.006, rel=0.02)
    assert result.stats["cpu.elapsed_us"] == pytest.approx(7000, rel=0.02)
    assert result.stats["ssd.bytes_read"] == 8192 * result.stats["ssd.commands"]
    assert "in 7 ms of the guest's time, and takes roughly" in capfd.readouterr().err


def test_what_a_job_includes_is_part_of_its_point(tmp_path):
    (tmp_path / "job.fio").write_text("[a]\ninclude more\n")
    found = []
    for size in ("4k", "16k"):
        (tmp_path / "more").write_text(f"bs={size}\n")
        config = resolve(None, {"workload.fio": tmp_path / "job.fio"}).single()
        found.append(workloads.of(config.tenants[0]).inputs())
    assert found[0] != found[1]


def test_a_job_replays_its_iolog(tmp_path):
    lines = ["add", "open", *(f"read {i << 21} 4096" for i in range(30)), "write 0 8192", "close"]
    log = "".join(f"/mnt/my db {line}\n" for line in lines)
    (tmp_path / "log").write_text(f"fio version 2 iolog\n{log}", "utf-8-sig", newline="\r\n")
    result = run_job(tmp_path, "[a]\nread_iolog=log\n", {"path": "bypassd"})
    assert (result.stats["ssd.bytes_read"], result.stats["ssd.bytes_written"]) == (30 * 4096, 8192)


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
        ("sync", "[a]\n[global]\nbuffered=1\n[b]", "buffered=1 comes last"),
        ("sync", "[a]\ndirect=${D}", r"set \$\{D\}, as with workload.environment"),
        ("sync", "[a]\nioengine=./mine.so", "ioengine=./mine.so; path=sync needs psync"),
        ("sync", "[a]\ninclude absent", "absent"),
        ("sync", "[a]\nfilename=-", "standard input"),
        ("sync", "[a]\nfilename=x:x/y", "x is both a file and a directory"),
        ("sync", "[a]\nnumjobs=$ncpus", "needs a number for cpu.cores"),
        ("sync", "[a]\nstats=0", "nothing would be measured"),
        ("sync", "[a]\nread_iolog=absent", "there is no such file"),
        ("sync", "[a]\nio_submit_mode=offload", "io_submit_mode=offload"),
        ("sync", "[a]\nrw=write\nverify_only", "verify_only"),
    ],
)
def test_a_job_that_would_mislead_is_refused_by_its_option(tmp_path, path, lines, named):
    with pytest.raises(vbasim.InputError, match=named):
        run_job(tmp_path, f"{READS}{lines}\n", {"path": path})
