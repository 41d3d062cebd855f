# SPDX-License-Identifier: BSD-3-Clause
"""The scoreboard, its committed copy, and the sweeps that draw BypassD's figures."""

import csv
import json
import re

import pytest

import vbasim
from support import cli
from vbasim._base.places import ROOT
from vbasim._commands.scoreboard import CLAIMS, claim
from vbasim._config.keys import ENGINE_PATHS
from vbasim._results import score
from vbasim._specs.reader import resolve

SAVED = ROOT / "baselines/validation.json"
FIGURES = (*range(5, 12), 13, 14, 15)


@pytest.fixture(scope="module")
def saved():
    return {row.name: row for row in vbasim.load(SAVED)}


def tolerance(row, same_guest):
    points = CLAIMS[row.name].points.values()
    if row.host == "bench":
        return 0
    # Any change moves WiredTiger's few long stalls, and its files differ each time.
    if any(point.get("workload.application") == "wiredtiger" for point in points):
        return 0.25
    has_libraries = any(
        "workload.application" in p or p.get("path") in ENGINE_PATHS for p in points
    )
    return 0 if same_guest and not has_libraries else 0.08


def assert_holds(rows, saved, out):
    then, now = (json.loads(file.read_text())["versions"] for file in (SAVED, out / SAVED.name))
    same_guest = all(then[host].get("guest") == now[host].get("guest") for host in now)
    for row in rows:
        share = tolerance(row, same_guest)
        least = 20 if share and row.simulated.endswith(" ns") else 0
        assert row.status != "failed", row.cause
        assert row.values == pytest.approx(saved[row.name].values, rel=share, abs=least), row.name


def test_the_qemu_and_bench_rows_hold(saved, tmp_path):
    rows = vbasim.validate(hosts=["qemu", "bench"], out=tmp_path, progress=False)
    assert [row.name for row in rows] == list(saved)
    assert all((row.status == "skipped") == ("gem5" in row.host) for row in rows)
    assert_holds([row for row in rows if row.status != "skipped"], saved, tmp_path)


@pytest.mark.gem5
def test_the_gem5_rows_hold(saved, tmp_path):
    names = [name for name, each in CLAIMS.items() if "gem5" in each.hosts()]
    assert_holds(vbasim.validate(names, out=tmp_path, progress=False), saved, tmp_path)


def test_the_saved_scoreboard_is_whole_and_is_the_manuals(saved):
    for name, row in saved.items():
        each = CLAIMS[name]
        assert (row.claim, row.published) == (each.says, each.aim.published)
        assert row.status not in ("failed", "skipped")
        is_miss = row.status in ("missed", "differs")
        assert row.cause == (each.cause if is_miss else "")
        assert len(row.cause) > 20 or not is_miss, name
    assert score.markdown(list(saved.values())) in (ROOT / "docs/validation.md").read_text()


def test_only_predictions_are_counted(saved):
    others = [row for row in saved.values() if row.kind != "prediction"]
    assert {row.status for row in others} <= {"agrees", "differs"}
    assert score.summary(others) == "Predictions: none chosen."


@pytest.mark.parametrize(
    ("aim", "meets", "misses"),
    [
        (claim.hardware(100), [109.9], [110.1]),
        (claim.ratio(2), [1.71], [1.69]),
        (claim.speedup(1.1), [1.01], [0.99]),
        (claim.per_cent(42), [37], [36.9]),
        (claim.between("", "", 1, 3), [1.5, 2.9], [1.5, 3.1]),
        (claim.rising(), [1, 2, 3], [1, 2, 2]),
    ],
)
def test_aims(aim, meets, misses):
    assert (aim.judge(meets)[1], aim.judge(misses)[1]) == (True, False)


def test_a_rows_command_repeats_it(saved, tmp_path, monkeypatch):
    monkeypatch.setenv("VBASIM_GEM5", "")
    done = cli(*saved["entries"].command.split()[1:], "--row", "order", cwd=tmp_path)
    assert done.returncode == 0
    assert re.search(r"order +gem5 +skipped", done.stdout)
    out = tmp_path / "results/validate"
    assert vbasim.load(out)[0] == saved["entries"]
    with (out / "validation.csv").open() as file:
        assert [row["cause"] for row in csv.DictReader(file)][1] == "VBASIM_GEM5 is not set"

    file = next(out.glob("points/*/result.json"))
    file.write_text(file.read_text().replace('"models": "', '"models": "old'))
    assert cli("validate", "--row", "entries", cwd=tmp_path).returncode == 2
    assert cli("validate", "--row", "entries", "--force", cwd=tmp_path).returncode == 0
    assert "did you mean entries" in cli("validate", "--row", "entry", cwd=tmp_path).stderr
    assert cli("validate", "--row", "order", "--host", "gem5", cwd=tmp_path).returncode == 3


@pytest.mark.parametrize("number", FIGURES)
def test_each_figure_has_valid_points_with_and_without_gem5(number):
    for settings in ({}, {"host": "gem5"}):
        parts = resolve(f"bypassd-figure-{number}", settings).parts(())
        assert min(len(part.configs) for part in parts) >= 4


def test_figure_9_saturates_the_drive(tmp_path):
    table = vbasim.sweep("bypassd-figure-9", {"path": "raw"}, out=tmp_path, progress=False)
    assert table["iops"].max() == pytest.approx(1.6e6, rel=0.01)
    assert (tmp_path / "parts.pdf").exists()
