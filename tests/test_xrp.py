# SPDX-License-Identifier: BSD-3-Clause
"""The XRP-style path. The applications check every value that they read."""

import subprocess

import pytest

import vbasim
from support import HOSTS_WITH_SHORT_GEM5, SMALL, in_guest, on, slow

FEW = {"workload.ios": 50, "workload.warmup_ios": 5, "workload.file_size": "4k"}
TREE = {**FEW, "workload.application": "btree", "app.records": 20_000, "app.levels": 4}
WIREDTIGER = {**FEW, "workload.application": "wiredtiger", "app.records": 50_000}


@pytest.mark.parametrize("machine", [{}, slow({"guest.kernel": "debug", "cpu.cores": 2})], ids=str)
def test_a_chain_sees_what_reads_would_and_nothing_else(programs, tmp_path, machine):
    settings = {**SMALL, **machine, "path": "xrp"}
    in_guest(programs, "chains", settings, "chains", save_image=tmp_path / "image")


@pytest.mark.parametrize("host", HOSTS_WITH_SHORT_GEM5)
def test_a_look_up_is_one_chain_and_saves_the_kernels_upper_layers(host):
    xrp, sync = (vbasim.run(settings={**TREE, **on(host), "path": p}) for p in ("xrp", "sync"))
    assert xrp.stats["ssd.commands"] == sync.stats["ssd.commands"] == 5 * 50
    assert (xrp.stats["driver.chains"], xrp.stats["driver.resubmissions"]) == (50, 4 * 50)
    # One read of the five passes ext4.
    ours, theirs = (each.software_layers_ns["file_system"] for each in (xrp, sync))
    assert ours / theirs == pytest.approx(1 / 5, rel=0.3)
    assert xrp.latency_ns["mean"] < 0.8 * sync.latency_ns["mean"]


@pytest.mark.parametrize("ycsb", ["c", "a"])
def test_wiredtiger_gets_its_deeper_pages_from_the_handler(ycsb):
    load = {**WIREDTIGER, "workload.ios": 300, "app.ycsb": ycsb}
    xrp, sync = (vbasim.run(settings={**load, "path": path}).stats for path in ("xrp", "sync"))
    assert xrp["driver.resubmissions"] > 50
    assert xrp["ssd.bytes_read"] == pytest.approx(sync["ssd.bytes_read"], rel=0.05)


def test_wiredtiger_gets_no_page_that_a_write_or_a_close_has_outdated(programs, tmp_path):
    done = subprocess.run([programs / "kept_pages"], cwd=tmp_path, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "path=xrp: .*btree.*wiredtiger"),
        ({**WIREDTIGER, "app.page_size": "4k"}, "needs pages of 512 B"),
        ({**TREE, "ssd.metadata_size": 8}, "only to the drive's own plain blocks"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(vbasim.InputError, match=message):
        vbasim.run(settings={**settings, "path": "xrp"})
