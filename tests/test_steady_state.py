# SPDX-License-Identifier: BSD-3-Clause
"""The default warm-up and number of requests give the figure of a far longer run."""

import pytest

import vbasim
from support import on
from vbasim._machine import laws
from vbasim._results.timings import Timings

BENCH = {"host": "bench"}
WARM_UP = "workload.warmup_ios"
CACHED = {**BENCH, "iommu.cache_ftes": True, "workload.file_size": "16M"}
MONETA = {**BENCH, "path": "moneta"}


def mean(settings):
    return vbasim.run(settings=settings).latency_ns["mean"]


def test_moneta_knows_every_extent_before_the_measurement():
    result = vbasim.run(settings={"path": "moneta", "workload.extents": 4096})
    assert result.latency_ns["mean"] == pytest.approx(4347, rel=0.01)
    assert result.stats["shim.soft_misses"] == 0


def test_ext4_knows_every_extent_before_the_measurement():
    result = vbasim.run(settings={"path": "sync", "workload.extents": 50_000})
    assert result.stats["ssd.kernel.commands"] == result.ios


def test_a_large_iotlb_shows_its_whole_gain():
    small, large = (mean(CACHED | {"iommu.iotlb_entries": n}) for n in (64, 8192))
    # Each hit saves the one read of memory that a walk from a cached PDE makes.
    assert small - large == pytest.approx(91.5 * (1 - 64 / 4096), abs=1.5)


@pytest.mark.parametrize(
    "settings",
    [
        CACHED | {"iommu.iotlb_entries": 2048},
        CACHED | {"iommu.iotlb_entries": 8192, "workload.rw": "read"},
        CACHED | {"iommu.iotlb_entries": 8192, "workload.bs": "64k"},
        CACHED | {"iommu.iotlb_entries": 2**15, "workload.jobs": 4, "workload.processes": True},
        BENCH | {"iommu.walk_cache_entries": 512},
        MONETA | {"workload.extents": 3000, "moneta.table_entries": 2000},
        MONETA | {"workload.extents": 3000, "workload.rw": "read", "workload.file_size": "64M"},
        MONETA | {"workload.extents": 1000, "workload.jobs": 3, "workload.processes": True},
    ],
    ids=str,
)
def test_a_longer_warm_up_changes_nothing(settings):
    settings = settings | {"workload.ios": 5000}
    default = vbasim.run(settings=settings)
    longer = vbasim.run(settings=settings | {WARM_UP: 4 * default.config[WARM_UP]})
    cold = vbasim.run(settings=settings | {WARM_UP: 0})
    steady = longer.breakdown_ns["translate"], longer.latency_ns["mean"]
    assert (default.breakdown_ns["translate"], default.latency_ns["mean"]) == pytest.approx(
        steady, rel=0.005
    )
    assert cold.breakdown_ns["translate"] != pytest.approx(steady[0], rel=0.005)


def test_an_application_fills_its_cache():
    point = {"workload.application": "berkeleydb", "app.records": 50_000, "app.cache_size": "2M"}
    default = vbasim.run(settings=point)
    longer = vbasim.run(settings=point | {WARM_UP: 2 * default.config[WARM_UP]})
    assert default.iops == pytest.approx(longer.iops, rel=0.05)


def test_the_result_records_the_counts_and_a_given_one_is_honoured():
    settings = CACHED | {"iommu.iotlb_entries": 8192}
    default = vbasim.run(settings=settings)
    assert vbasim.run(settings=settings | {WARM_UP: default.config[WARM_UP]}).stats == default.stats
    short = vbasim.run(settings=settings | {WARM_UP: 200})
    assert (short.config[WARM_UP], short.stats["iommu.walks"] > 800) == (200, True)
    assert [vbasim.run(settings=BENCH).config[key] for key in (WARM_UP, "workload.ios")] == [
        200,
        1000,
    ]


def test_a_deep_queue_is_reached_or_refused():
    deep = MONETA | {"workload.iodepth": 4096}
    # The drive serves 1.6 million requests a second.
    latency = vbasim.run(settings=deep).latency_ns
    assert [*latency.values()] == pytest.approx([4096 / 1.6e6 * 1e9] * 4, rel=0.025)
    with pytest.raises(vbasim.InputError, match=r"workload\.ios=1000: it takes 102375"):
        vbasim.run(settings=deep | {"workload.ios": 1000})


@pytest.mark.parametrize("path", ["libaio", "io_uring", "passthru", "raw", "moneta"])
def test_a_guests_queue_is_as_deep_as_it_was_told(host, path):
    depth = 48 if host == "qemu" else 6
    load = {"workload.iodepth": depth, "workload.ios": 25 * depth, WARM_UP: 2 * depth}
    result = vbasim.run(settings={**on(host), "path": path, **load})
    assert result.iops * result.latency_ns["mean"] / 1e9 == pytest.approx(depth, rel=0.06)


@pytest.mark.parametrize(
    ("iops", "depth", "software", "message"),
    [
        (3e5, 1, 0, "Little's law"),
        (float("nan"), 1, 0, "Little's law"),
        (3e5, 8, 0, "iodepth=8 was not reached"),
        (1e5, 1, -1, "stage software"),
    ],
)
def test_impossible_figures_fail(iops, depth, software, message):
    timings = Timings(ios=1, bytes=0, iops=iops, latency_ns={"mean": 5000}, most_under_way=depth)
    with pytest.raises(vbasim.RunError, match=message):
        laws.check(depth, timings, {"software": software})
