# SPDX-License-Identifier: BSD-3-Clause
"""WiredTiger, Berkeley DB and our B+-tree. Each checks every value that it reads."""

import pytest

import vbasim
from support import GEM5

FEW = {
    "workload.ios": 300,
    "workload.warmup_ios": 20,
    "app.records": 50_000,
    "workload.file_size": "4k",
}


def run(application, settings):
    return vbasim.run(settings={**FEW, "workload.application": application, **settings})


@pytest.mark.parametrize("path", ["moneta", "mediated", "libaio", "io_uring", "passthru", "raw"])
def test_a_look_up_is_a_read_for_each_level_and_one_more(path):
    result = run("btree", {"path": path, "app.levels": 4, "workload.ios": 50})
    assert (result.stats["ssd.commands"], result.stats["ssd.bytes_read"]) == (250, 250 * 512)
    assert result.breakdown_ns["media"] > 5 * 1000


def test_the_block_device_has_the_files_data():
    result = run("btree", {"path": "io_uring", "io_uring.block_device": True, "workload.ios": 50})
    assert result.stats["ssd.kernel.commands"] == 350


def test_wiredtigers_reads_go_to_the_drive_on_either_path():
    direct, kernel = (run("wiredtiger", {"path": path}).stats for path in ("bypassd", "sync"))
    assert (
        direct["ssd.user.commands"] == direct["shim.direct"] == kernel["ssd.kernel.commands"] > 200
    )
    assert direct["ssd.bytes_read"] == kernel["ssd.bytes_read"] == 512 * direct["shim.direct"]


@pytest.mark.parametrize("path", ["sync", "xrp"])
def test_a_merge_tree_reads_past_the_page_cache_and_keeps_a_few_updates_in_memory(path):
    tree = {"app.table": "lsm", "app.cache_size": "2MiB", "app.ycsb": "a", "path": path}
    stats = run("wiredtiger", tree).stats
    # Half of the 300 operations are reads, and few find their leaf in so cold a cache.
    assert 512 * stats["ssd.kernel.commands"] == stats["ssd.bytes_read"] > 512 * 100
    assert stats["ssd.bytes_written"] == 0


def test_threads_share_wiredtiger():
    result = run("wiredtiger", {"path": "sync", "workload.jobs": 3, "app.ycsb": "d"})
    assert (result.ios, len(result.job_latency_ns)) == (900, 3)


@pytest.mark.parametrize(("path", "jobs"), [("moneta", 1), ("sync", 3)])
def test_berkeley_db_commits_each_update_to_the_drive(path, jobs):
    result = run("berkeleydb", {"path": path, "workload.jobs": jobs, "app.index": "hash"})
    # Threads may commit together.
    assert result.stats["ssd.bytes_written"] >= 300 * 100
    assert result.stats["ssd.bytes_read"] >= 100 * 4096


def test_a_database_that_fits_the_cache_gives_no_figure():
    with pytest.raises(vbasim.RunError, match="wiredtiger did not use the drive"):
        run("wiredtiger", {"app.records": 100, "workload.warmup_ios": 1000})


def test_reads_of_a_runs_own_inserts_stay_in_the_cache():
    result = run(
        "wiredtiger", {"app.ycsb": "d", "app.latest": "inserted", "workload.warmup_ios": 200}
    )
    assert (result.ios, result.stats["ssd.bytes_read"]) == (300, 0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"app.records": 1000}, "app.records=1000: needs workload.application=b"),
        ({"workload.application": "btree", "app.ycsb": "a"}, "app.ycsb=a: needs .*wiredtiger"),
        ({"workload.application": "btree", "app.levels": 3}, "at most 29791 records"),
        ({"workload.application": "btree", "workload.bs": "8k"}, "workload.bs=8KiB: has no effect"),
        ({"workload.application": "btree", "ssd.block_size": "4k"}, "less than a block"),
        ({"workload.application": "btree", "host": "bench"}, "only with host=qemu or gem5"),
        ({"workload.application": "wiredtiger", "app.table": "lsm"}, "app.table=lsm needs 2MiB"),
        ({"workload.application": "wiredtiger", "path": "raw"}, "path=raw: wiredtiger calls pread"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(vbasim.InputError, match=message):
        vbasim.run(settings=settings)


@pytest.mark.gem5
@pytest.mark.parametrize(
    ("application", "settings"),
    [
        ("btree", {"path": "raw"}),
        ("wiredtiger", {"app.ycsb": "a"}),
        ("berkeleydb", {"path": "moneta"}),
    ],
)
def test_on_gem5(application, settings):
    result = run(application, {**GEM5, **settings, "workload.ios": 20, "workload.warmup_ios": 2})
    assert result.stats["ssd.user.commands"] >= result.ios == 20
