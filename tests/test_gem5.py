# SPDX-License-Identifier: BSD-3-Clause
"""gem5 as a researcher runs it: their binary, and a copy of our scripts."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

import vbasim
from gem5_support import (
    FEW,
    assert_walks_crossed_the_bus,
    checkpoint_of,
    needs_ruby,
    region,
    second_machine,
)
from support import assert_clean, shared_folder, shared_run
from vbasim._base.places import ROOT

pytestmark = pytest.mark.gem5
short = pytest.mark.gem5_short

# The tables of this file do not fit the CPU's caches, so some of the walker's reads go to DRAM.
LARGE = {**FEW, "workload.file_size": "1G"}


@pytest.fixture
def folder(tmp_path):
    """A copy of our scripts, a `machine` for them, and the `checkpoint` of its booted guest."""
    shutil.copytree(ROOT / "configs/gem5", tmp_path / "scripts")
    vbasim.prepare(settings=FEW, out=tmp_path / "machine")
    (tmp_path / "checkpoint").symlink_to(checkpoint_of(LARGE))
    return tmp_path


@pytest.fixture
def gem5(folder):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}

    def run(*arguments):
        command = [os.environ["VBASIM_GEM5"], "--listener-mode=off", *arguments]
        return subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )

    return run


@pytest.fixture
def second_shape(programs):
    return {**FEW, **second_machine(programs), "workload.jobs": 2, "workload.warmup_ios": 20}


def restore(gem5, machine, checkpoint, *options):
    done = gem5("scripts/run.py", machine, "--restore", checkpoint, *options)
    assert done.returncode == 0, done.stderr
    return done


def drained(done):
    return int(re.search(r"having drained (\d+) commands", done.stdout)[1])


def mean(done):
    assert done.returncode == 0, done.stderr
    return int(re.search(r"100 requests, mean latency (\d+) ns", done.stdout)[1])


def test_a_checkpoint_of_ones_own_gives_the_same_figure(gem5):
    booted = gem5("scripts/boot.py", "machine", "own")
    assert booted.returncode == 0, booted.stderr
    figure = shared_run(FEW).latency_ns["mean"]
    assert mean(restore(gem5, "machine", "own")) == pytest.approx(figure, rel=0.01)


@short
def test_stats_txt_has_the_measured_region_and_the_walks_on_the_bus():
    folder = shared_folder(LARGE)
    assert_walks_crossed_the_bus(folder)
    ours, theirs = vbasim.load(folder).stats, region(folder / "raw/stats.txt")
    assert int(theirs["board.ssd.commands"]) == ours["ssd.commands"] == 100
    assert int(theirs["board.ssd.pcie_to_host_bytes"]) == ours["pcie.to_host.bytes"] > 100 * 4096


@short
def test_a_pinned_translation_takes_its_time_and_no_read_of_memory():
    # On the small machine each mean wanders by as much as the bound allows.
    xeon = {**LARGE, "gem5.machine": "xeon"}
    modelled, pinned = shared_run(xeon), shared_run({**xeon, "iommu.translation_latency": "1350ns"})
    assert (pinned.breakdown_ns["translate"], pinned.stats["iommu.walk_reads"]) == (1350, 0)
    rise = pinned.latency_ns["mean"] - modelled.latency_ns["mean"]
    assert rise == pytest.approx(1350 - modelled.breakdown_ns["translate"], abs=20)


@short
@pytest.mark.parametrize("path", ["bypassd", "sync"])
def test_two_cores_share_loaded_media(second_shape, path):
    folder = shared_folder({**second_shape, "path": path})
    result, stats = vbasim.load(folder), region(folder / "raw/stats.txt")
    assert result.stats["queue.reads"] == int(stats["board.ssd.queue_reads"]) == result.ios == 200
    assert result.stats["ssd.interrupts"] == (200 if path == "sync" else 0)
    assert 1.8 < result.iops * result.latency_ns["mean"] / 1e9 <= 2
    # The queue serves one request in 7 µs, and two jobs keep it busy most of the time.
    assert 0.6 < result.iops * 7e-6 <= 1
    assert result.breakdown_ns["media"] >= 7000


@short
def test_one_checkpoint_restores_under_other_timings(gem5, folder):
    # How many requests meet a refresh of the memory depends on their period, so put it off.
    board, last = folder / "scripts/board.py", "    return board\n"
    no_refresh = '    board.get_memory().mem_ctrl[0].dram.tREFI = "1s"\n'
    board.write_text(board.read_text().replace(last, no_refresh + last, 1))
    run = ("scripts/run.py", "machine", "--restore", "checkpoint", "--set")
    fast = mean(gem5(*run, "iommu.translation_latency=0.55us"))
    slow = mean(gem5(*run, "iommu.translation_latency=550ns", "--set", "media.read_latency=4644ns"))
    assert slow - fast == pytest.approx(3000, abs=20)


@short
def test_debug_flags_trace_walks_translations_and_commands(gem5):
    done = gem5("--debug-flags=Vba", "scripts/run.py", "machine", "--restore", "checkpoint")
    assert done.stdout.count("read blocks") == 150
    assert "read 1 entries at" in done.stdout
    assert "opcode 0x2: status 0" in done.stdout


@short
def test_a_debug_flag_traces_permission_checks(gem5, folder):
    vbasim.prepare(settings={**FEW, "path": "moneta"}, out=folder / "moneta")
    done = gem5("--debug-flags=VbaPermission", "scripts/run.py", "moneta", "--restore=checkpoint")
    assert len(re.findall(r"read 4096 at 0x\w+: allowed, 1 nodes", done.stdout)) == 150


@short
def test_a_checkpoint_in_the_warm_up_restores_under_other_timings_and_cpus(gem5, folder):
    def median_ns(checkpoint, *options):
        restore(gem5, "machine", checkpoint, *options)
        return np.median(np.fromfile(folder / "m5out/samples", dtype="<u8")[2:]) / 1000

    whole = median_ns("checkpoint", "--save=warm", "--after=45")
    same, slower, wider = (
        median_ns("warm", option)
        for option in ("--cpu=timing", "--set=media.read_latency=2644ns", "--cpu=o3")
    )
    assert same == pytest.approx(whole, rel=0.01)
    assert slower - same == pytest.approx(1000, abs=20)
    assert wider < same - 300


@short
@pytest.mark.parametrize("path", ["moneta", "sync"])
def test_a_completion_by_interrupt_survives_a_checkpoint(gem5, folder, path):
    settings = {**FEW, "path": path, "moneta.completion": "sleep"}
    machine = vbasim.prepare(settings=settings, out=folder / f"{path}-sleeping")
    whole = restore(gem5, machine, "checkpoint", f"--save={path}-asleep", "--after=45")
    assert drained(whole) == 1
    assert mean(restore(gem5, machine, f"{path}-asleep")) == pytest.approx(mean(whole), rel=0.05)


@short
def test_fio_verifies_across_a_checkpoint_taken_during_garbage_collection(gem5, folder):
    drive = {"ssd.profile": "980-pro", "ssd.capacity": "256M", "ssd.precondition": "steady"}
    # Two dies hold the writes to the pace of collection, so it is always under way. On `sync`
    # the guest sleeps while it waits, which takes gem5 no time.
    drive |= {"flash.channels": 2, "flash.dies": 1, "flash.write_buffer": "64k"}
    settings = {**drive, "path": "sync", "workload.file_size": "512k", "ssd.free_space": 0}
    program = ["fio", "--size=512k", "--clocksource=clock_gettime", "/opt/verify.fio"]
    put = [ROOT / "workloads/fio/verify.fio"]
    machine = vbasim.prepare(settings=settings, out=folder / "fio", program=program, put=put)
    assert gem5("scripts/boot.py", machine, "booted").returncode == 0
    first = restore(gem5, machine, "booted", "--cpu=atomic", "--save=collecting", "--after=30")
    second = restore(gem5, machine, "collecting", "--cpu=timing", "--save-image=after.img")
    for done in (first, second):
        assert re.search(r"err= 0.*READ: .*io=512KiB.*WRITE: .*io=512KiB", done.stdout, re.DOTALL)
    assert_clean(folder / "after.img")
    stats = json.loads((folder / "m5out/marks.jsonl").read_text().splitlines()[-1])["stats"]
    assert 32 * 1024 < stats["ssd.bytes_written"] < 512 * 1024
    assert stats["flash.moved_bytes"] > 2 * stats["ssd.bytes_written"]
    assert stats["flash.room_wait_ps"] > 0


def test_fio_verifies_across_a_checkpoint_taken_during_io(gem5, folder):
    settings = {"workload.file_size": "256k", "workload.extents": 8}
    program = ["fio", "--size=256k", "--clocksource=clock_gettime", "/opt/verify.fio"]
    put = [ROOT / "workloads/fio/verify.fio"]
    machine = vbasim.prepare(settings=settings, out=folder / "fio", program=program, put=put)
    saved = folder / "writing"
    first = restore(gem5, machine, "checkpoint", "--cpu=atomic", "--save", saved, "--after=35")
    assert drained(first) > 0

    others = ["--set=iommu.translation_latency=2us", "--set=pcie.lanes=1", "--set=media.units=2"]
    image = folder / "after.img"
    second = restore(gem5, machine, saved, "--cpu=timing", *others, "--save-image", image)
    assert re.search(r"err= 0.*READ: .*io=256KiB.*WRITE: .*io=256KiB", second.stdout, re.DOTALL)
    assert_clean(image)
    # Some of the blocks that it verified were written before the checkpoint, and some after.
    stats = json.loads((folder / "m5out/marks.jsonl").read_text().splitlines()[-1])["stats"]
    assert 32 * 1024 < stats["ssd.bytes_written"] < 256 * 1024 <= stats["ssd.bytes_read"]


@pytest.mark.parametrize("restores", [pytest.param(True, marks=short), False])
def test_written_media_refuse_a_checkpoint_and_the_run_goes_on(
    gem5, folder, second_shape, restores
):
    start = ["--restore", checkpoint_of({**second_shape, "path": "bypassd"})] if restores else []
    vbasim.prepare(settings={**second_shape, "workload.ios": 50}, out=folder / "queue")
    done = gem5("scripts/run.py", "queue", *start, "--cpu=atomic", "--save=refused", "--after=45")
    assert done.returncode == 1
    assert "no checkpoint was saved: a checkpoint cannot keep the mapping" in done.stderr
    assert "100 requests" in done.stdout
    assert not (folder / "refused").exists()


IDLE = """
from pathlib import Path
import m5
from board import make_board, read_machine
from gem5.simulate.simulator import Simulator

Simulator(board=make_board(read_machine(Path("idle")), Path("checkpoint")))._instantiate()
while m5.simulate().getCause() != "workbegin":
    pass
m5.simulate(50 * 10**9)
m5.debug.flags["Event"].enable()
m5.simulate(100 * 10**9)
"""


@short
def test_idle_devices_have_no_events(gem5, folder):
    vbasim.prepare(
        settings={"workload.file_size": "1M"}, out=folder / "idle", program=["sleep", "1"]
    )
    (folder / "scripts/idle.py").write_text(IDLE)
    done = gem5("scripts/idle.py")
    assert done.returncode == 0, done.stderr
    fired = [line for line in done.stdout.splitlines() if " executed @ " in line]
    assert fired
    ours = [line for line in fired if re.search(r"vbasim|board\.(iommu|ssd|control)", line)]
    # If Linux's timer wakes the core, the halt that follows is looked at.
    assert all("halt_watch" in line for line in ours)
    assert len(ours) <= 10


MARKS = """
from pathlib import Path
import m5
from board import make_board, read_machine
from gem5.simulate.simulator import Simulator

board = make_board(read_machine(Path("machine")), Path("checkpoint"))
Simulator(board=board)._instantiate()
if not hasattr(board.getCCObject(), "physProxy"):
    print("no way to write")
else:
    m5.simulate(0)
    bar = int.from_bytes(board.physProxy.read(0xC << 60 | 7 << 11 | 0x10, 4), "little")
    for mark in (0x102, 0x202, 0x103):
        board.physProxy.write(bar + 8, mark.to_bytes(8, "little"))
    print([(event.getCause(), event.getCode()) for event in (m5.simulate() for _ in range(3))])
"""


@short
def test_marks_of_one_tick_reach_the_script_in_order(gem5, folder):
    (folder / "scripts/marks.py").write_text(MARKS)
    done = gem5("scripts/marks.py")
    if "no way to write" in done.stdout:
        pytest.skip("a script of this gem5 cannot write to a device")
    assert "[('workbegin', 1), ('workbegin', 2), ('workend', 1)]" in done.stdout, done.stderr


@short
@needs_ruby
def test_the_manuals_own_board_runs(gem5, folder):
    (script,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/gem5.md").read_text(), re.DOTALL)
    assert len(script.splitlines()) < 30
    (folder / "scripts/own.py").write_text(script)
    done = gem5("scripts/own.py")
    assert done.returncode == 0, done.stderr
    assert "100 requests" in (folder / "m5out/stdout").read_text()
    stats = region(folder / "m5out/stats.txt")
    assert int(stats["board.ssd.commands"]) == 100
    assert any("ruby_system" in name for name in stats)


@short
def test_two_drives_on_a_board_of_ones_own(gem5, folder):
    script = """echo first > note; read back < note
        echo second | dd of=/dev/nvme1n1 bs=4k seek=99999 oflag=direct conv=sync
        for n in 0 1; do dd if=/dev/nvme${n}n1 bs=4k skip=99999 count=1 iflag=direct; done
        echo $back"""
    vbasim.prepare(out=folder / "two", program=["sh", "-ec", script])
    done = gem5("--outdir=two-out", "scripts/two_drives.py", "two")
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("\0" * 4096 + "second\n".ljust(4096, "\0") + "first\n")
    stats = region(folder / "two-out/stats.txt")
    assert int(stats["board.ssd.user_commands"]) > 0
    assert int(stats["board.ssd1.commands"]) >= 2
    first, second = (
        int(stats[f"board.{ssd}.kernel_submit_ps"]) / int(stats[f"board.{ssd}.kernel_commands"])
        for ssd in ("ssd", "ssd1")
    )
    assert second > first + 2_000_000


@short
@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("iommu.translation_latency=550", "iommu.translation_latency: '550' needs a unit"),
        ("pcie.lane=4", "pcie.lane: is not a parameter"),
        ("ssd.block_size=4k", "ssd.block_size is 4096, but the checkpoint was taken with 512"),
    ],
)
def test_bad_settings_are_named(gem5, setting, message):
    done = gem5("scripts/run.py", "machine", "--restore", "checkpoint", "--set", setting)
    assert done.returncode != 0
    assert message in done.stderr


@short
def test_a_checkpoint_of_other_cores_is_refused(gem5, folder):
    vbasim.prepare(settings={**FEW, "cpu.cores": 8}, out=folder / "eight")
    done = gem5("scripts/run.py", "eight", "--restore", "checkpoint")
    assert done.returncode == 1
    assert "was taken with cpu.cores=1, and this machine has 8" in done.stderr
