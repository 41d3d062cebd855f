# SPDX-License-Identifier: BSD-3-Clause
"""Open loops, mixes, skew, files, buffers and depth."""

import numpy as np
import pytest

import vbasim
from support import GEM5, SMALL, assert_counts_match, in_guest, on, shared_run, slow

BENCH = {"host": "bench"}
FEW = {"workload.ios": 300, "workload.warmup_ios": 20}
# Every read then takes the same time.
FIXED = {"workload.file_size": "2M", "workload.warmup_ios": 20}


def kinds(result):
    return [note.partition(":")[0] for note in result.notes]


@pytest.mark.parametrize(
    ("host", "ios", "load"),
    [
        *(("bench", 200_000, load) for load in (0.2, 0.5, 0.7, 0.8)),
        ("qemu", 10_000, 0.5),
        slow("qemu", 200_000, 0.8),
    ],
)
def test_poisson_arrivals_at_one_job_are_an_m_d_1_queue(host, ios, load):
    machine = {**FIXED, "host": host}
    # Drawing an arrival keeps the job busy too, so a closed loop would give too short a time.
    overloaded = {"workload.rate": "10M", "workload.arrivals": "poisson"}
    service = 1e9 / shared_run(machine | overloaded).iops
    rate = round(load * 1e9 / service)
    poisson = {"workload.rate": rate, "workload.arrivals": "poisson", "workload.ios": ios}
    result = vbasim.run(settings=machine | poisson)
    # Pollaczek and Khinchine.
    wait = load * service / (2 * (1 - load))
    assert result.latency_ns["mean"] == pytest.approx(service + wait, rel=0.05)
    if host == "bench":
        assert result.breakdown_ns["queue"] == pytest.approx(wait, rel=0.05)
    assert result.iops == pytest.approx(rate, rel=0.002)
    assert result.notes == []


@pytest.mark.parametrize("host", ["bench", "qemu"])
def test_overload_is_a_queue_that_grows_and_a_note(tmp_path, host):
    machine = {**FIXED, "host": host}
    closed = shared_run(machine)
    result = vbasim.run(settings={**machine, "workload.rate": "400k"}, out=tmp_path)
    assert kinds(result) == ["overloaded"]
    assert result.tenants["default"]["offered_iops"] == 400_000
    assert result.iops == pytest.approx(closed.iops, rel=0.02)
    # Each request waits longer than the last, by what its service takes beyond the gap.
    rises = np.diff(np.fromfile(tmp_path / "raw/samples", "<i8")[2:]) / 1000
    assert np.median(rises) == pytest.approx(1e9 / result.iops - 2500, rel=0.01)


@pytest.mark.parametrize(
    "settings",
    [
        {"path": "sync"},
        {"path": "libaio"},
        *({"path": path, "workload.iodepth": 8} for path in ("bypassd", "moneta", "raw", "libaio")),
        {"path": "io_uring", "workload.iodepth": 8, "io_uring.completion_poll": True},
        {"workload.application": "btree", "app.levels": 2, "app.records": 900},
    ],
    ids=str,
)
def test_a_light_fixed_rate_is_kept_with_no_queue(settings):
    result = vbasim.run(settings={**FIXED, **settings, "workload.rate": 10_000, "workload.ios": 50})
    assert result.iops == pytest.approx(10_000, rel=0.025)
    assert result.breakdown_ns["queue"] < 100
    assert result.latency_ns["p99"] < 1.3 * result.latency_ns["p50"] < 20_000
    assert "overloaded" not in kinds(result)


def test_depth_lets_an_open_loop_pass_one_requests_rate():
    settings = {**FEW, "workload.rate": "400k", "workload.arrivals": "poisson"}
    for path in ("bypassd", "raw"):
        result = vbasim.run(settings={**settings, "path": path, "workload.iodepth": 16})
        assert result.iops == pytest.approx(400_000, rel=0.02)
        assert result.latency_ns["mean"] < 7000


@pytest.mark.parametrize("share", [0, 30, 100])
def test_the_read_share_is_kept_and_each_direction_is_reported(share):
    mixed = {"workload.rw": "randrw", "workload.read_share": share, "workload.ios": 20_000}
    result = vbasim.run(settings={**BENCH, **mixed, "media.write_latency": "9us"})
    own = result.tenants["default"]
    reads, writes = (own[name] or {"ios": 0} for name in ("reads", "writes"))
    assert reads["ios"] == pytest.approx(200 * share, abs=250 * (share == 30))
    assert [reads["ios"] * 4096, writes["ios"] * 4096] == [
        result.stats[f"ssd.bytes_{name}"] for name in ("read", "written")
    ]
    assert share == 0 or reads["latency_ns"]["p999"] < 5000
    assert share == 100 or writes["latency_ns"]["p50"] > 11_000


@pytest.mark.parametrize("host", ["bench", "qemu"])
def test_zipf_hits_a_cache_as_ches_approximation_says(host):
    blocks, entries, theta = 4096, 256, 1.2
    cached = {"iommu.cache_ftes": True, "iommu.iotlb_entries": entries + 1, "workload.ios": 4000}
    skew = {"workload.distribution": "zipf", "workload.zipf_theta": theta}
    result = vbasim.run(
        settings={**on(host), **cached, **skew, "workload.file_size": blocks * 4096}
    )
    chances = np.arange(1, blocks + 1) ** -theta
    chances /= chances.sum()
    stay = next(t for t in range(10**5) if (1 - np.exp(-chances * t)).sum() >= entries)
    missed = chances @ np.exp(-chances * stay)
    assert result.stats["iommu.iotlb_misses"] / result.ios == pytest.approx(missed, rel=0.1)
    assert result.config["workload.zipf_theta"] == theta


@pytest.mark.parametrize("host", ["bench", "qemu"])
@pytest.mark.parametrize("path", ["bypassd", "raw"])
def test_a_window_misses_the_iotlb_and_huge_pages_cover_it(host, path):
    def misses(**more):
        settings = {**on(host), "path": path, "workload.rw": "randwrite", "workload.ios": 600}
        given = {f"workload.{key}": value for key, value in more.items()}
        return vbasim.run(settings={**settings, **FIXED, **given, "workload.warmup_ios": 200})

    window, huge = misses(buffer_window="1M"), misses(buffer_window="1M", huge_pages=True)
    # 64 entries hold a quarter of its 256 pages.
    assert window.stats["iommu.iotlb_misses"] / 600 == pytest.approx(0.75, abs=0.06)
    assert huge.stats["iommu.iotlb_misses"] == 0
    assert window.breakdown_ns["transfer"] > huge.breakdown_ns["transfer"] + 50


@pytest.mark.parametrize(
    "settings",
    [
        {"path": "sync"},
        {"path": "io_uring", "io_uring.fixed_buffers": True, "workload.iodepth": 4},
        {"path": "raw", "workload.iodepth": 4},
        {"path": "mediated", "workload.iodepth": 4},
    ],
    ids=str,
)
def test_large_requests_go_through_a_window_of_huge_pages(settings):
    window = {"workload.buffer_window": "3M", "workload.huge_pages": True, "workload.bs": "32k"}
    mixed = {"workload.rw": "randrw", "workload.ios": 80, "workload.warmup_ios": 8}
    stats = vbasim.run(settings={**window, **mixed, **settings}).stats
    assert stats["ssd.bytes_read"] + stats["ssd.bytes_written"] == 80 * 2**15


@pytest.mark.parametrize("host", ["bench", "qemu"])
@pytest.mark.parametrize("processes", [False, True])
def test_each_job_can_have_a_file_of_its_own(host, processes):
    """Three files of 16 blocks fit an IOTLB of 64 entries, and five do not."""
    own = {"workload.file_per_job": True, "workload.processes": processes, **FEW, **on(host)}
    own |= {"workload.file_size": "64k", "iommu.cache_ftes": True, "workload.warmup_ios": 200}
    three, five = (vbasim.run(settings={**own, "workload.jobs": jobs}) for jobs in (3, 5))
    assert three.stats["iommu.iotlb_misses"] == 0
    assert five.stats["iommu.iotlb_misses"] / five.ios == pytest.approx(1 - 59 / 80, abs=0.06)


@pytest.mark.parametrize(
    "machine", [BENCH, {}, pytest.param(GEM5, marks=pytest.mark.gem5_short)], ids=str
)
def test_bypassd_overlaps_requests_at_depth(machine):
    few = {**machine, "workload.ios": 100, "workload.warmup_ios": 10, "workload.file_size": "64M"}
    one, four = (vbasim.run(settings={**few, "workload.iodepth": depth}) for depth in (1, 4))
    assert four.iops > 2.5 * one.iops
    assert four.stats["iommu.vba_translations"] == 100


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [
        ("1 70 200", {}),
        ("4 8 60", {"cpu.cores": 4}),
        ("3 8 40", {"path": "mediated", "cpu.cores": 2}),
        ("1 8 40", {"media.write_latency": "200us"}),
        slow("3 8 20", {"cpu.cores": 2, "guest.kernel": "debug"}),
    ],
    ids=str,
)
def test_overlapped_requests_move_the_right_bytes(programs, tmp_path, arguments, settings):
    settings = {**SMALL, "workload.file_size": "2M", **settings}
    done = in_guest(
        programs, f"lanes {arguments}", settings, "lanes", save_image=tmp_path / "image"
    )
    threads, depth, rounds = map(int, arguments.split())
    assert done.stats["shim.overlapped"] >= threads * (min(depth, 63) + rounds // 2)
    assert_counts_match(done.stats)


def test_on_bench_a_warm_up_leaves_no_mark_on_the_tail():
    short, long = (
        vbasim.run(settings={**BENCH, "workload.jobs": 8, "workload.ios": ios}).latency_ns
        for ios in (1000, 50_000)
    )
    assert short["p999"] == pytest.approx(long["p999"], rel=0.01)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"workload.arrivals": "poisson"}, "has an effect only with workload.rate"),
        ({"workload.read_share": 70}, "only with workload.rw=randrw or rw"),
        ({"workload.zipf_theta": 1.1}, "only with workload.distribution=zipf"),
        ({"workload.distribution": "zipf", "workload.rw": "read"}, "a random workload.rw"),
        ({"workload.zipf_theta": "steep"}, "is not a number"),
        ({"workload.rate": 0}, "out of range"),
        ({"workload.rate": 9, "path": "raw", "workload.iodepth": 4, "workload.batch": 2}, "cannot"),
        ({"workload.buffer_window": "8k", "workload.iodepth": 4}, "in flight need 16KiB"),
        ({"workload.buffer_window": "512M"}, "half of guest.memory"),
        ({"workload.iodepth": 64}, "holds at most 63"),
    ],
    ids=str,
)
def test_a_load_that_cannot_be_is_refused(settings, message):
    with pytest.raises(vbasim.InputError, match=message):
        vbasim.run(settings=settings)
