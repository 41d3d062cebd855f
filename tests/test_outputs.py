# SPDX-License-Identifier: BSD-3-Clause
"""Results, tables and output directories, on the bench host."""

import dataclasses
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import vbasim
from support import cli

LATENCY = "iommu.translation_latency"
BENCH = {"host": "bench", "workload.ios": 100}
FIXTURES = Path(__file__).parent / "fixtures"


def test_a_result(tmp_path):
    done = cli("run", "--set", "host=bench", "--set", f"{LATENCY}=0.55us", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    saved = json.loads((tmp_path / "results/run/result.json").read_text())
    assert saved.pop("format") == 1
    assert dataclasses.asdict(vbasim.load(tmp_path / "results/run")) == saved
    assert saved["config"].keys() == {key.name for key in vbasim.params()}
    assert (saved["config"][LATENCY], saved["config"]["memory.latency"]) == (550, 91.5)
    # A doorbell follows that of the last completion, 3.6 ns behind it on the link.
    assert saved["latency_ns"]["mean"] == pytest.approx(4020 + 550 + 3.6, abs=0.1)
    assert saved["iops"] == pytest.approx(1e9 / saved["latency_ns"]["mean"], abs=0.1)
    assert (saved["breakdown_ns"]["software"], saved["breakdown_ns"]["translate"]) == (0, 550)
    assert saved["stats"]["iommu.vba_translations"] == saved["ios"] == 1000
    assert saved["notes"] == []


def test_translation_below_the_round_trip_is_marked():
    assert "idealised" in vbasim.run(settings={**BENCH, LATENCY: "344ns"}).notes[0]


def test_the_modelled_translation_is_near_the_papers():
    def translation(settings):
        return vbasim.run(settings={"host": "bench", **settings}).breakdown_ns["translate"]

    assert translation({}) == pytest.approx(550, rel=0.03)
    cached = {"iommu.cache_ftes": True, "workload.file_size": "64k"}
    assert translation(cached) == pytest.approx(350, rel=0.06)


def test_a_sweep_is_resumed_and_never_overwritten(tmp_path):
    def sweep(lanes, **options):
        return vbasim.sweep(None, BENCH, {"pcie.lanes": lanes}, out=tmp_path, **options)

    (tmp_path / "notes.txt").write_text("mine")
    first = sweep([1, 4])
    kept, lost = sorted(tmp_path.glob("points/*/result.json"))
    written = kept.stat().st_mtime_ns
    lost.unlink()
    pd.testing.assert_frame_equal(sweep([1, 4]), first)
    assert kept.stat().st_mtime_ns == written
    assert lost.exists()

    with pytest.raises(vbasim.InputError, match="--force"):
        sweep([2, 8])
    with pytest.raises(vbasim.InputError, match="--force"):
        vbasim.run(None, BENCH, out=tmp_path)
    pd.testing.assert_frame_equal(vbasim.load(tmp_path), first)
    assert list(sweep([2, 8], force=True)["pcie.lanes"]) == [2, 8]
    assert not kept.exists()
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_table_is_kept_after_its_points_are_deleted(tmp_path):
    table = vbasim.sweep(None, BENCH, {"seed": [1]}, out=tmp_path)
    shutil.rmtree(tmp_path / "points")
    with pytest.raises(vbasim.InputError, match="--force"):
        vbasim.sweep(None, BENCH, {"seed": [2]}, out=tmp_path)
    pd.testing.assert_frame_equal(vbasim.load(tmp_path), table)


def test_format_1_opens_whole():
    saved = json.loads((FIXTURES / "format-1/result.json").read_text())
    del saved["format"]
    loaded = dataclasses.asdict(vbasim.load(FIXTURES / "format-1/result.json"))
    assert loaded == saved | dict.fromkeys(
        (
            "timeline_iops",
            "permissions_ns",
            "busy_cores",
            "write_amplification",
            "quantiles_ns",
            "job_latency_ns",
            "direct_share",
            "auto_keys",
            "software_layers_ns",
            "files",
            "workload",
            "elapsed_ns",
            "metrics",
            "tenants",
        )
    )
    table = vbasim.load(FIXTURES / "format-1/sweep.json")
    assert list(table[LATENCY]) == [550, "modelled"]
    assert table["latency_mean_ns"][0] == pytest.approx(4573.6, abs=0.1)


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "result.json").write_text('{"format": 2}')
    with pytest.raises(vbasim.InputError, match="format 2"):
        vbasim.load(tmp_path)
