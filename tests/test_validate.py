# SPDX-License-Identifier: BSD-3-Clause
"""The scoreboard, its committed copy, and the sweeps that draw BypassD's figures."""

import csv
import dataclasses
import json
import math
import re

import pytest

import vbasim
from scoreboard_guard import objections
from support import cli, shared_run
from vbasim._base.places import ROOT
from vbasim._commands.scoreboard import CLAIMS, aims, nvmetro, passthru, sql
from vbasim._commands.scoreboard.causes import confirms, setting
from vbasim._commands.scoreboard.misses import CAUSES
from vbasim._commands.validate import judged
from vbasim._results import score
from vbasim._runs import attempt
from vbasim._specs.reader import resolve

SAVED = ROOT / "baselines/validation.json"
# The default machine of gem5, with the shim and with the kernel's interrupts.
SHORT = ("gain-gem5",)
SLOW = (
    *(name for name in CLAIMS if name.startswith(("wiredtiger", "berkeleydb", "kvell"))),
    *("threads-meet", "threads-polled", "writers-ahead", "crowded-few"),
    *("threads-ahead", "crowded", "mediated-steps", "mediated-saving"),
    *("extents-merged", "extents-unmerged"),
    *(each.name for each in (*sql.CLAIMS, *nvmetro.CLAIMS, *passthru.CLAIMS)),
)
FIGURES = (*range(5, 12), *range(13, 17))


@pytest.fixture(scope="session")
def saved():
    return {row.name: row for row in vbasim.load(SAVED)}


def guests(file):
    return json.loads(file.read_text())["guests"]


def with_its_tier(name):
    if "gem5" in CLAIMS[name].hosts():
        return pytest.param(
            name, marks=pytest.mark.gem5_short if name in SHORT else pytest.mark.gem5
        )
    return pytest.param(name, marks=[pytest.mark.slow] if name in SLOW else [])


@pytest.mark.parametrize("name", [with_its_tier(name) for name in CLAIMS])
def test_the_row_holds(saved, tmp_path, name):
    (row,) = vbasim.validate([name], out=tmp_path, progress=False)
    same_guest = guests(SAVED)[name] == guests(tmp_path / SAVED.name)[name]
    assert objections(saved[name], row, same_guest=same_guest) == []


def test_the_rows_of_other_hosts_are_skipped(saved):
    rows = vbasim.validate(hosts=["bench"], progress=False)
    assert [row.name for row in rows] == list(saved)
    assert all((row.status == "skipped") == (row.host != "bench") for row in rows)


def test_the_saved_scoreboard_is_whole_and_is_the_manuals(saved):
    assert list(saved) == list(guests(SAVED)) == list(CLAIMS)
    for name, row in saved.items():
        # The saved values are rounded, which can move the last digit of what is shown.
        kept = ("simulated", "error", "relative_error", "experiment", "is_confirmed")
        again = judged(CLAIMS[name], row.values)
        assert row == dataclasses.replace(again, **{each: getattr(row, each) for each in kept})
        is_missed = row.status not in ("met", "agrees")
        assert (name in CAUSES) == bool(row.cause) == bool(row.experiment) == is_missed, name
        assert row.is_confirmed or not is_missed, name
    assert score.markdown(list(saved.values())) in (ROOT / "docs/validation.md").read_text()


@pytest.mark.parametrize(
    ("name", "then", "now", "same_guest", "objection"),
    [
        ("gain-qemu", [40], [40], True, None),
        ("gain-qemu", [40], [40.0001], True, "moved"),
        ("gain-qemu", [40], [41], False, None),
        ("gain-qemu", [40], [41.3], False, "moved"),
        ("gain-qemu", [40], [38.7], False, "moved"),
        ("gain-qemu", [40], [math.nan], False, "lost its verdict"),
        ("gain-qemu", [37.1], [36.9], False, "lost its verdict"),
        ("gain-qemu", [36.9], [37.1], False, None),
        ("mediated-saving", [45.2], [44.9], False, "lost its verdict"),
        ("wiredtiger", [1.12], [1.2], False, "moved"),
        ("drive", [4020], [4020.0001], False, "moved"),
        ("write-translation", [2], [21], False, None),
        ("write-translation", [2], [23], False, "moved"),
        ("slow-translation", [5700, 7900], [5700, 8200], False, "moved"),
        ("hosts-raw", [4000, 3610], [4000, 3590], False, "lost its verdict"),
    ],
)
def test_the_guard(name, then, now, same_guest, objection):
    was, row = (judged(CLAIMS[name], values) for values in (then, now))
    found = objections(was, row, same_guest=same_guest)
    assert objection in found[0] if objection else found == []


@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_the_guard_objects_to_a_row_that_has_no_figure(status):
    was = judged(CLAIMS["gain-qemu"], [30])
    row = dataclasses.replace(was, status=status, cause="why", values=())
    assert objections(was, row, same_guest=False) == [f"gain-qemu {status}: why"]


@pytest.mark.parametrize(
    ("field", "name", "is_the_guests"),
    [
        ("versions", "guest", True),
        ("versions", "qemu", True),
        ("files", "system liburing.so.2", True),
        ("files", "system pathgen", True),
        ("versions", "models", False),
        ("versions", "vbasim", False),
    ],
)
def test_a_rows_guest_is_what_comes_from_the_system(field, name, is_the_guests):
    result = shared_run({"path": "io_uring", "workload.ios": 10, "workload.warmup_ios": 0})
    assert name in getattr(result, field)
    changed = dataclasses.replace(result, **{field: {**getattr(result, field), name: "other"}})
    assert (score.guest_of([result, changed]) != score.guest_of([result])) == is_the_guests


def test_only_predictions_are_counted(saved):
    others = [row for row in saved.values() if row.kind != "prediction"]
    assert {row.status for row in others} <= {"agrees", "differs"}
    assert score.summary(others) == "Predictions: none chosen."


@pytest.mark.parametrize(
    ("aim", "meets", "misses"),
    [
        (aims.hardware(100), [109.9], [110.1]),
        (aims.software(100), [85.1], [84.9]),
        # A gain of 15% is not one of 31%, though 1.15 is near 1.31.
        (aims.times(1.31), [1.261], [1.15]),
        (aims.times(1.1), [1.051], [1.049]),
        (aims.times(3), [2.71], [2.69]),
        (aims.times(1), [0.96, 1.04], [1, 1.06]),
        (aims.times(1), [1], [1, math.nan]),
        (aims.per_cent(42), [37], [36.9]),
        (aims.between("", "", 1, 3), [1.5, 2.9], [1.5, 3.1]),
        (aims.alike(), [100, 90.1], [100, 89.9]),
        (aims.alike(), [100, 109.9], [100, 110.1]),
        (aims.rising(), [1, 2, 3], [1, 2, 2]),
    ],
)
def test_aims(aim, meets, misses):
    assert (aim.judge(meets).is_met, aim.judge(misses).is_met) == (True, False)


@pytest.mark.parametrize(
    ("tried", "is_confirmed"), [(100, True), (140, True), (160, False), (210, False), (10, False)]
)
def test_an_experiment_confirms_a_cause_if_it_takes_away_half_of_the_error(tried, is_confirmed):
    judge = aims.hardware(100).judge
    assert confirms(judge([200]), judge([tried])) == is_confirmed


@pytest.mark.parametrize(("latency", "verdict"), [("0ns", False), ("5us", True)])
def test_the_experiment_of_a_missed_row_is_run(monkeypatch, latency, verdict):
    slower = dataclasses.replace(CLAIMS["drive"], aim=aims.hardware(7000))
    monkeypatch.setitem(CLAIMS, "drive", slower)
    monkeypatch.setitem(CAUSES, "drive", setting("why", {"media.read_latency": latency}))
    (row,) = vbasim.validate(["drive"], progress=False)
    assert (row.status, row.cause, row.is_confirmed) == ("differs", "why", verdict)
    assert f"media.read_latency={latency}" in row.experiment


def test_a_row_keeps_its_figure_if_its_experiment_fails(monkeypatch):
    monkeypatch.setitem(CLAIMS, "drive", dataclasses.replace(CLAIMS["drive"], aim=aims.hardware(1)))
    monkeypatch.setitem(CAUSES, "drive", setting("why", {"seed": 404}))
    measure = attempt.measure

    def failing(config, *rest, **options):
        if config["seed"] == 404:
            raise vbasim.RunError("the disk is gone")
        return measure(config, *rest, **options)

    monkeypatch.setattr(attempt, "measure", failing)
    (row,) = vbasim.validate(["drive"], progress=False)
    assert (row.status, row.values) == ("failed", pytest.approx((4020,), rel=0.01))
    assert row.cause.startswith("its experiment, ")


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
