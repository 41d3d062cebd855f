# SPDX-License-Identifier: BSD-3-Clause
"""What only Moneta-D has, under a real guest. The tests of POSIX behaviour cover both designs."""

import re

import pytest

import vbasim
from support import DEVICE_STAGES, GEM5, SMALL, assert_counts_match, debugfs, in_guest, lines, slow

MONETA = {"path": "moneta"}
PCM = {**MONETA, "ssd.profile": "moneta-pcm", "workload.file_size": "64M"}
DEBUG = {"guest.kernel": "debug"}
COMPLETIONS = ("dma", "forward", "sleep")
OUTCOMES = """
    own file: ok
    own last byte, written: ok
    across its end: denied
    across its end, written: denied
    across its start: denied
    another user's file: denied
    another user's file, written: denied
    the superblock: denied
    past the drive: invalid
    read-only, read: ok
    read-only, written: denied
    extent of a hole: ENODATA
    extent past the end: ENXIO
    extent by another file's mapping: ESTALE
    extent for another's channel: EINVAL
    sleep on another's channel: ENXIO
    after munmap: denied
    and the extent call: ESTALE
    after close: denied
    and the extent call: EBADF
    after truncation: denied
    and the extent call: ENXIO
    after punching: denied
    and the extent call: ENODATA
    after revocation: denied
    and the extent call: ESTALE
    after set-user-ID: denied
    and the extent call: ESTALE
    after all that: ok
"""


def on_gem5(*values):
    return pytest.param(*values, marks=pytest.mark.gem5)


def run(settings):
    return vbasim.run(settings={"workload.ios": 300, "workload.warmup_ios": 20, **settings})


@pytest.mark.parametrize(
    ("machine", "rounds"),
    [({}, 1000), ({"cpu.cores": 3}, 15), slow(DEBUG, 20), on_gem5(GEM5 | {"cpu.cores": 2}, 6)],
    ids=str,
)
def test_a_program_with_its_own_channel_reaches_only_what_is_its_own(
    programs, tmp_path, machine, rounds
):
    script = "\n".join(
        f"LD_PRELOAD= own_channel {mode} {rounds}; rm own read-only secret sparse passing"
        for mode in COMPLETIONS
    )
    settings = {**SMALL, **MONETA, **machine}
    done = in_guest(programs, script, settings, "own_channel", save_image=tmp_path / "image")
    assert lines(done.stdout.decode()) == lines(OUTCOMES) * len(COMPLETIONS)
    assert done.stats["ssd.commands"] == done.stats["ssd.completions"]
    assert done.stats["moneta.denials"] > 3 * rounds


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [
        ("3 40 200", {"path": "sync"}),
        ("3 40 200", {"path": "bypassd"}),
        *(("3 40 200", {"moneta.completion": mode}) for mode in COMPLETIONS),
        ("2 10 15", {"cpu.cores": 2, "moneta.completion": "forward"}),
        ("1 8 100", {"moneta.tags": 1, "moneta.buffer_size": "4k", "moneta.physical_tags": 1}),
        ("2 20 100", {"moneta.table_entries": 3, "moneta.completion": "forward"}),
        slow("2 10 20", DEBUG | {"moneta.table_entries": 30, "moneta.completion": "sleep"}),
        on_gem5("1 4 4", GEM5 | {"moneta.table_entries": 4}),
    ],
    ids=str,
)
def test_asynchronous_calls_end_as_synchronous_ones(programs, arguments, settings):
    file = {"workload.file_size": "5M", "workload.extents": 400, "ssd.free_space": 0}
    settings = {**MONETA, **file, **settings}
    stats = in_guest(programs, f"overlapped {arguments}", settings, "overlapped").stats
    assert_counts_match(stats)
    if settings["path"] == "moneta":
        threads, depth, rounds = map(int, arguments.split())
        # They are an append and a bad address.
        assert stats["shim.fallback"] == 2
        assert stats["shim.direct"] > threads * (depth + 2 * rounds)
        assert (stats["driver.evictions"] > 0) == ("moneta.table_entries" in settings)


@pytest.mark.parametrize(
    ("settings", "rounds"),
    [({}, 4), slow({"path": "sync"}, 24), slow({}, 24), slow({"moneta.allocation": 0}, 24)],
    ids=str,
)
def test_an_old_extent_never_shows_another_file(programs, tmp_path, settings, rounds):
    settings = {**SMALL, **MONETA, "cpu.cores": 3, "shim.files": "?", **settings}
    done = in_guest(
        programs, f"recycled {rounds}", settings, "recycled", save_image=tmp_path / "image"
    )
    assert (done.stats["shim.direct.reads"] > rounds) == (settings["path"] == "moneta")


@pytest.mark.parametrize(
    ("allocation", "blocks", "allocations"),
    [("1M", 256 + 256 + 3, 3), ("16k", 4 + 4 + 4 + 3, 4), (0, 4, 0)],
)
def test_a_write_to_a_hole_allocates_around_it(programs, tmp_path, allocation, blocks, allocations):
    size, offsets = 4 * 2**20 + 10_000, (5000, 900_000, 3 * 2**20 + 1, 4 * 2**20 + 9999)
    writes = "".join(
        f"printf x | dd of=f bs=1 seek={n} conv=notrunc status=none\n" for n in offsets
    )
    script = f"truncate -s {size} f\n{writes}stat -c '%s %b' f"
    settings = {**SMALL, **MONETA, "moneta.allocation": allocation}
    done = in_guest(programs, script, settings, save_image=tmp_path / "image")
    assert done.stdout.split() == [b"%d" % size, b"%d" % (blocks * 8)]
    assert done.stats["shim.allocations"] == allocations
    assert done.stats["shim.direct.writes"] == (4 if allocation else 0)
    expected = bytearray(size)
    for offset in offsets:
        expected[offset] = ord("x")
    assert debugfs(tmp_path / "image", "cat f") == expected


@pytest.mark.parametrize(("layout", "gap"), [("scattered", 5), ("adjacent", -4)])
def test_the_file_has_the_extents_asked_for(programs, tmp_path, layout, gap):
    settings = {**SMALL, "workload.extents": 64, "workload.extent_layout": layout}
    in_guest(programs, "true", settings, save_image=tmp_path / "image")
    listing = debugfs(tmp_path / "image", "stat workload.dat").decode()
    starts = [int(start) for start in re.findall(r"\(\d+-\d+\):(\d+)-", listing)]
    assert starts == [starts[0] + gap * i for i in range(64)]


@pytest.mark.parametrize(
    ("layout", "merge", "records"),
    [("adjacent", True, 1), ("adjacent", False, 64), ("scattered", True, 64)],
)
def test_adjacent_extents_merge_and_each_misses_once(programs, layout, merge, records):
    settings = {**SMALL, **MONETA, "workload.extents": 64, "workload.extent_layout": layout}
    script = """
        dd if=workload.dat of=/dev/null bs=64k status=none
        dd if=workload.dat bs=4k status=none |
            { head -c 900000 >/dev/null; grep records /run/usage; cat >/dev/null; }
    """
    done = in_guest(programs, script, {**settings, "moneta.merge": merge})
    held = int(done.stdout.split()[1])
    assert held == 1 if records == 1 else 54 <= held <= records
    assert (done.stats["shim.soft_misses"], done.stats["shim.hard_misses"]) == (128, 0)
    assert done.stats["driver.merges"] == (126 if records == 1 else 0)


def test_a_process_with_no_channel_uses_the_kernel(programs):
    script = "echo a > f; read x < f; sh -c 'read x < f; echo $x'; true"
    done = in_guest(programs, script, {**MONETA, "moneta.channels": 1})
    assert done.stdout == b"a\n"
    assert (done.stats["shim.direct"], done.stats["shim.fallback.no_queue"]) == (2, 2)


def test_both_designs_can_have_one_file_at_once(programs):
    other = "env -u VBASIM_MONETA_COMPLETION -u VBASIM_MONETA_MERGE -u VBASIM_MONETA_ALLOCATION"
    script = f"""
        echo abc > f; exec 3<>f; printf A >&3
        {other} sh -c 'printf B >&3; cat f; truncate -s 3 f'; printf C >&3; cat f
    """
    done = in_guest(programs, script, MONETA)
    assert done.stdout == b"ABc\nABC"
    assert done.stats["iommu.vba_translations"] > 0 < done.stats["moneta.checks"]


@pytest.mark.parametrize(("rw", "published"), [("randread", 1260), ("randwrite", 2180)])
def test_the_profile_meets_its_calibration(rw, published):
    result = run({**PCM, "host": "bench", "workload.bs": 512, "workload.rw": rw})
    stages = result.breakdown_ns
    hardware = result.config["ssd.command_time"] + stages["media"] + stages["transfer"]
    assert hardware == pytest.approx(published, abs=1)
    assert stages["translate"] == result.permissions_ns["check"] == 60


def test_a_key_that_is_set_wins_over_the_profile():
    config = run({**PCM, "host": "bench", "pcie.lanes": 4, "media.ring": False}).config
    assert (config["pcie.lanes"], config["media.ring"], config["media.units"]) == (4, False, 8)


@pytest.mark.parametrize(
    "settings",
    [
        {"workload.bs": 512},
        {"workload.bs": "2M", "workload.rw": "randrw", "workload.ios": 20},
        {"workload.bs": "64k", "workload.extents": 64, "moneta.completion": "forward"},
        {"workload.extents": 100, "moneta.table_entries": 30},
    ],
    ids=str,
)
def test_the_drive_does_the_same_under_linux_as_on_the_bench(settings):
    settings = {**PCM, "workload.prime": True, **settings}
    guest, bench = run(settings), run({**settings, "host": "bench"})
    for name in ("ssd.bytes_read", "ssd.bytes_written", "moneta.nodes_read", "moneta.changes"):
        assert guest.stats[name] == bench.stats[name], name
    # A request of 2 MiB becomes two commands, whose overlap depends on the software.
    commands = guest.stats["ssd.user.commands"] - guest.stats["moneta.denials"]
    assert commands == guest.ios * (2 if settings.get("workload.bs") == "2M" else 1)
    if commands == guest.ios:
        for stage in DEVICE_STAGES:
            assert guest.breakdown_ns[stage] == pytest.approx(bench.breakdown_ns[stage], abs=1)


def test_the_cpu_waits_a_round_trip_for_each_register_that_it_reads():
    near, far = (
        {
            mode: run({**MONETA, "moneta.completion": mode, "pcie.round_trip": trip})
            for mode in COMPLETIONS
        }
        for trip in ("345ns", "1345ns")
    )
    rise = {m: far[m].latency_ns["mean"] - near[m].latency_ns["mean"] for m in COMPLETIONS}
    assert rise == pytest.approx({"dma": 1000, "forward": 3000, "sleep": 3000}, abs=10)


def test_only_a_sleeping_job_leaves_its_core_idle():
    busy = {
        mode: run({**PCM, "workload.bs": "256k", "workload.ios": 100, "moneta.completion": mode})
        for mode in COMPLETIONS
    }
    assert busy["dma"].busy_cores == busy["forward"].busy_cores == 1
    # The core is busy for as long as the drive is not.
    stages = busy["sleep"].breakdown_ns
    share = (stages["software"] + stages["copy"]) / busy["sleep"].latency_ns["mean"]
    assert busy["sleep"].busy_cores == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize("processes", [False, True])
def test_sleeping_jobs_share_a_core(processes):
    jobs = {"workload.jobs": 8, "workload.processes": processes, "moneta.completion": "sleep"}
    result = run({**MONETA, **jobs, "media.read_latency": "100us", "workload.prime": True})
    assert result.stats["ssd.commands"] == result.ios == 2400
    assert 7.5 < result.iops * result.latency_ns["mean"] / 1e9 <= 8


def test_revocation_sends_the_rest_to_the_kernel():
    stats = run({**MONETA, "workload.revoke_at": "500us"}).stats
    assert stats["shim.direct"] + stats["shim.fallback.revoked"] == 300
    assert (stats["driver.revocations"], stats["driver.channels"]) == (1, 0)
    assert stats["driver.records"] < 0
