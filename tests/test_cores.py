# SPDX-License-Identifier: BSD-3-Clause
"""Several timed cores on qemu."""

import dataclasses
import os
import subprocess
from statistics import fmean

import pytest

import vbasim
from support import SMALL, assert_counts_match, in_guest, shared_run, slow

FEW = {"workload.ios": 150, "workload.warmup_ios": 20}
TWENTY = {**FEW, "workload.jobs": 20}
APART = {"workload.processes": True, "workload.file_per_job": True, "workload.file_size": "64M"}
SIXTEEN = {**SMALL, "cpu.cores": 16}


def figures(result):
    return dataclasses.replace(result, host_seconds=0)


@pytest.mark.parametrize("path", ["bypassd", slow("sync")])
def test_twenty_cores_repeat_exactly_on_a_busy_machine(path):
    settings = {**TWENTY, "path": path}
    first = shared_run(settings)
    hogs = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
    try:
        again = vbasim.run(settings=settings)
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert first.config["cpu.cores"] == 20
    assert figures(again) == figures(first)


@pytest.mark.parametrize(
    ("settings", "seeds"),
    [
        ({**TWENTY, "path": "bypassd"}, [1]),
        slow({**TWENTY, "path": "sync"}, [1]),
        # Small blocks leave the drive unsaturated, so that software decides the mean.
        # Even at this length, one run's mean varies by as much as the tolerance from seed to seed.
        slow({**TWENTY, "workload.bs": 512, "workload.ios": 2000}, [1, 2, 3]),
        slow({**TWENTY, **APART, "path": "sync", "workload.bs": 512}, [1]),
    ],
    ids=str,
)
def test_a_quarter_of_the_quantum_moves_the_mean_by_under_one_per_cent(settings, seeds):
    def means(quantum):
        runs = [shared_run({**settings, **quantum, "seed": seed}) for seed in seeds]
        return fmean(run.latency_ns["mean"] for run in runs), fmean(run.iops for run in runs)

    assert means({"qemu.quantum": "25ns"}) == pytest.approx(means({}), rel=0.01)


def test_threads_that_start_together_find_every_extent_cached():
    """ext4 keeps four extents in the inode, and more in a block that the threads race to read."""
    crowd = {**FEW, "path": "sync", "workload.jobs": 12, "workload.bs": 512}
    inline, *raced = (
        vbasim.run(settings={**crowd, **each}).latency_ns["mean"]
        for each in ({"workload.file_size": "256MiB"}, {}, {"qemu.quantum": "25ns"})
    )
    assert raced == pytest.approx([inline, inline], rel=0.02)


def test_a_hand_over_between_cores_is_wrong_by_less_than_a_quantum():
    polled = {**FEW, "path": "io_uring", "io_uring.sq_poll": True}
    usual, finer = shared_run(polled), vbasim.run(settings={**polled, "qemu.quantum": "25ns"})
    assert finer.latency_ns["mean"] == pytest.approx(usual.latency_ns["mean"], abs=100)


def test_thirty_two_cores_fill_the_drive():
    result = vbasim.run(settings={**FEW, "workload.jobs": 32, "workload.ios": 100})
    assert result.iops == pytest.approx(1.6e6, rel=0.03)
    assert result.busy_cores > 30
    assert result.notes == []


@pytest.mark.parametrize("quantum", ["100ns", "5us"])
def test_no_core_sees_a_completion_early_whatever_the_quantum(quantum):
    """Then software would seem to take less time than it does on one core."""
    raw = {**FEW, "path": "raw"}
    one, four = (
        shared_run(raw),
        vbasim.run(settings={**raw, "workload.jobs": 4, "qemu.quantum": quantum}),
    )
    assert four.breakdown_ns["software"] == pytest.approx(one.breakdown_ns["software"], abs=3)
    assert four.quantiles_ns["0"] >= one.quantiles_ns["0"] - 3


def test_a_device_access_stalls_only_its_own_core():
    """The kernel reads the drive's registers for each of the neighbour's interrupts."""
    neighbour = {"path": "moneta", "moneta.completion": "sleep", "background": True}
    beside = {f"tenant.other.{key}": value for key, value in neighbour.items()}
    alone = shared_run(FEW)
    both = vbasim.run(settings={**FEW, **beside, "tenant.z.seed": 1}).tenants
    assert both["other"]["stats"]["ssd.interrupts"] > 50
    software = both["z"]["breakdown_ns"]["software"]
    assert software == pytest.approx(alone.breakdown_ns["software"], abs=3)


def test_clocks_of_different_cores_are_in_order(programs):
    settings = {**SMALL, "path": "sync", "cpu.cores": 4, "qemu.quantum": "1us"}
    assert int(in_guest(programs, "clocks 4 3000", settings, "clocks").stdout) > 5000


@pytest.mark.parametrize("transfer", [51, 200])
def test_a_contended_line_makes_one_move_at_a_time(programs, transfer):
    settings = {**SMALL, "path": "sync", "cpu.cores": 8, "qemu.line_transfer": f"{transfer}ns"}
    done = in_guest(programs, "counter 4 1; counter 8 8; counter 8 64", settings, "counter")
    four, eight, apart = map(float, done.stdout.split())
    assert (four, eight) == pytest.approx((4 * transfer, 8 * transfer), rel=0.03)
    assert apart < transfer / 5


def test_more_threads_than_cores_share_them_and_a_note_says_so():
    crowded = {"workload.jobs": 2, "cpu.cores": 1, "workload.ios": 4000}
    result = vbasim.run(settings=crowded)
    assert [note.partition(":")[0] for note in result.notes] == ["crowded"]
    # A job that spins keeps the core until the timer ticks, 10 ms later.
    assert result.iops == pytest.approx(shared_run(FEW).iops, rel=0.03)
    assert result.quantiles_ns["1"] == pytest.approx(10e6, rel=0.01)


def test_a_polling_thread_and_a_visitor_each_get_a_core():
    polled = shared_run({**FEW, "path": "io_uring", "io_uring.sq_poll": True})
    visited = vbasim.run(settings={**FEW, "workload.change_interval": "100us"})
    assert polled.config["cpu.cores"] == visited.config["cpu.cores"] == 2
    assert polled.busy_cores > 1.9
    assert visited.stats["workload.changes"] == pytest.approx(150 * 5 / 100, abs=1)


def test_the_first_polled_read_waits_for_no_timer_tick():
    settings = {"path": "io_uring", "io_uring.sq_poll": True, "workload.warmup_ios": 0}
    assert vbasim.run(settings={**FEW, **settings}).quantiles_ns["1"] < 100_000


def test_a_polling_threads_worker_has_a_core():
    """At each timer tick a write goes to a worker, which would else wait for the next tick."""
    settings = {"path": "io_uring", "io_uring.sq_poll": True, "workload.rw": "write"}
    result = vbasim.run(settings={**settings, "workload.ios": 5000})
    assert result.config["cpu.cores"] == 3
    assert result.latency_ns["mean"] < 1.5 * result.latency_ns["p50"]


def test_a_programs_threads_run_side_by_side(programs):
    def nanoseconds(cores):
        program = {"workload.program": "lanes 4 1 300", "workload.put": programs / "lanes"}
        return vbasim.run(settings={**SMALL, **program, "cpu.cores": cores}).latency_ns["mean"]

    assert nanoseconds(4) < 0.5 * nanoseconds(1)


def test_a_writer_is_not_starved_by_readers_of_the_shims_lock(programs, design):
    done = in_guest(programs, "starve 15", SIXTEEN | design, "starve")
    assert int(done.stdout) < 20


@pytest.mark.parametrize("script", ["races cells 1 16 40", "races whole 1 16 20"])
def test_the_shims_locks_hold_on_sixteen_cores(programs, design, script):
    assert_counts_match(in_guest(programs, script, SIXTEEN | design, "races").stats)


@pytest.mark.parametrize("depth", [1, 4])
def test_a_revocation_reaches_sixteen_cores(design, depth):
    settings = {
        "workload.jobs": 15,
        "cpu.cores": 16,
        "workload.ios": 100,
        "workload.warmup_ios": 10,
    }
    settings |= {"workload.revoke_at": "300us", "workload.rw": "randrw", "workload.iodepth": depth}
    stats = vbasim.run(settings=settings | design).stats
    assert stats["driver.revocations"] == 1
    assert stats["shim.direct"] + stats["shim.fallback.revoked"] == 1500
    assert min(stats["shim.direct"], stats["shim.fallback.revoked"]) > 200
