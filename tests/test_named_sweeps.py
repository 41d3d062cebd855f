# SPDX-License-Identifier: BSD-3-Clause
"""That every named spec opens, and the sweeps for BypassD's Figure 12 and Table 5."""

import csv
import json
from statistics import mean

import pytest

import vbasim
from support import HOSTS_WITH_SLOW_QEMU, in_guest, on
from vbasim._base.places import ROOT
from vbasim._specs.reader import resolve

GIB = 2**30


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("configs/sweeps/*.toml")))
def test_a_named_spec_opens_and_its_points_are_valid(name):
    spec = resolve(name)
    grids = [part.configs for part in spec.parts([])] or [spec.points()]
    assert all(grids)


def test_a_spec_adds_its_parts_to_those_that_it_inherits(tmp_path):
    part = '[[part]]\nname = "{}"\nx = "pcie.lanes"\ny = ["iops"]\nvary.pcie.lanes = {}\n'
    (tmp_path / "base.toml").write_text("seed = 7\nworkload.ios = 9\n" + part.format("old", [1, 2]))
    (tmp_path / "mine.toml").write_text(
        'extends = "base.toml"\nworkload.ios = 50\n' + part.format("new", [8])
    )
    assert [
        (part.name, config["pcie.lanes"], config["seed"], config["workload.ios"])
        for part in resolve(tmp_path / "mine.toml").parts([])
        for config in part.configs
    ] == [("old", 1, 7, 50), ("old", 2, 7, 50), ("new", 8, 7, 50)]


def test_revocation_steps_throughput_down_to_the_kernels(host, tmp_path):
    vbasim.sweep("revocation", on(host), out=tmp_path, progress=False)
    shim, kernel = (
        p["result"] for p in json.loads((tmp_path / "sweep.json").read_text())["points"]
    )
    stats, timeline = shim["stats"], shim["timeline_iops"]
    assert (stats["driver.revocations"], stats["iommu.faults"], stats["shim.fmaps"]) == (1, 1, 1)
    assert stats["shim.fallback"] == stats["shim.fallback.revoked"] == 1600 - stats["shim.direct"]
    assert stats["ssd.kernel.commands"] == stats["shim.fallback"]

    # The other process opens the file at the end of the twentieth interval.
    before, after = timeline[:19], timeline[22:]
    assert mean(before) * 0.005 == pytest.approx(stats["shim.direct"], rel=0.01)
    assert min(before) > 1.3 * max(after)
    assert mean(after) == pytest.approx(kernel["iops"], rel=0.06)
    assert mean(kernel["timeline_iops"]) == pytest.approx(kernel["iops"], rel=0.01)

    with (tmp_path / "timeline.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["path"] == "bypassd"]
    assert [(int(row["start_ns"]), float(row["iops"])) for row in rows] == [
        (index * 250_000, iops) for index, iops in enumerate(timeline)
    ]
    assert (tmp_path / "timeline.png").read_bytes().startswith(b"\x89PNG")
    assert 'alt="Throughput over time"' in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"workload.revoke_at": "1s"}, "ended before workload.revoke_at=1s"),
        ({"workload.interval": "1s"}, "workload.interval=1s is longer than the measurement"),
        ({"shim.files": "other"}, "did not measure path=bypassd.*shim.fallback.excluded is 10"),
    ],
)
def test_a_run_that_cannot_show_what_was_asked_fails(settings, message):
    with pytest.raises(vbasim.RunError, match=message):
        vbasim.run(settings={"workload.ios": 10, **settings})


@pytest.mark.parametrize("host", HOSTS_WITH_SLOW_QEMU)
def test_fmap_costs_by_the_leaf_when_warm_and_by_the_block_when_cold(host):
    sizes = None if host == "qemu" else {"workload.file_size": ["4KiB", "64MiB"]}
    table = vbasim.sweep("fmap", on(host), sizes, progress=False)
    assert set(table["status"]) == {"ok"}
    table = table.fillna({"workload.file_table": "none"})
    ns = table.pivot(
        index="workload.file_size", columns="workload.file_table", values="latency_mean_ns"
    )
    assert ((ns["none"] < ns["warm"]) & (ns["warm"] < ns["cold"])).all()
    assert ns["cold"][2**26] > 5 * ns["warm"][2**26]
    if host == "qemu":
        assert (ns.index[0], ns.index[-1]) == (4096, 16 * GIB)
        assert ns["warm"][2**20] == pytest.approx(ns["warm"][4096], abs=2)
        for kind in ("warm", "cold"):
            rise = ns[kind] - ns[kind][4096]
            assert rise[16 * GIB] == pytest.approx(16 * rise[GIB], rel=0.1)


def test_a_table_takes_a_page_for_each_two_mebibytes(programs):
    stats = in_guest(programs, ": < workload.dat", {"workload.file_size": "16GiB"}).stats
    assert stats["driver.table_pages"] == 16 * GIB // 2**21
