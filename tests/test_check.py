# SPDX-License-Identifier: BSD-3-Clause
"""`vbasim check`, its fixture, and our own baselines."""

import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import vbasim
from support import cli
from vbasim._places import ROOT
from vbasim._spec import resolve
from vbasim_parameters.generate import models_digest

LOOKUP = "iommu.lookup_latency = 34ns\n"


@pytest.mark.parametrize("name", ["bench/hardware", "qemu/moneta"])
def test_our_baselines_hold(vbasim_check, name):
    assert {verdict.status for verdict in vbasim_check(f"../baselines/{name}")} <= {
        "passed",
        "updated",
    }


def baseline(folder, text):
    (folder / "spec.toml").write_text(text)
    assert [v.status for v in vbasim.check(folder, update=True)] == ["updated"]
    return folder


def edit(folder, change):
    sweep = json.loads((folder / "sweep.json").read_text())
    for point in sweep["points"]:
        change(point["result"])
    (folder / "sweep.json").write_text(json.dumps(sweep))


def test_20_ns_more_in_the_walk_fails_it_and_names_the_stage(tmp_path):
    ours = shutil.copytree(ROOT / "baselines/bench/hardware", tmp_path / "baselines/a <b>")
    assert cli("check", cwd=tmp_path).returncode == 0
    (ours / "spec.toml").write_text(LOOKUP + (ours / "spec.toml").read_text())
    done = cli("check", "--junit", "check.xml", cwd=tmp_path)
    assert done.returncode == 1
    assert "4 passed exactly, 4 failed" in done.stdout

    suite = ElementTree.parse(tmp_path / "check.xml").find("testsuite")
    assert (suite.get("name"), suite.get("tests"), suite.get("failures")) == (
        "baselines/a <b>",
        "8",
        "4",
    )
    said = suite.find("testcase/failure").text.splitlines()
    (stage,) = [line for line in said if line.startswith("stage")]
    assert stage.startswith("stage translate")
    assert stage.endswith("(+20.0)")
    assert stage in done.stdout
    assert "iommu.lookup_latency was 14, and is 34" in said

    assert cli("check", "--update", cwd=tmp_path).returncode == 0
    written = (ours / "sweep.json").read_bytes()
    assert cli("check", cwd=tmp_path).returncode == 0
    assert cli("check", "--update", "--no-cache", cwd=tmp_path).returncode == 0
    assert (ours / "sweep.json").read_bytes() == written


def test_another_guest_has_a_tolerance_that_20_ns_in_the_walk_still_exceeds(tmp_path):
    def slower(result):
        result["latency_ns"]["mean"] += 100
        result["breakdown_ns"]["software"] += 100

    def verdict():
        (only,) = vbasim.check(tmp_path)
        return only.status, only.lines[0]

    edit(baseline(tmp_path, ""), slower)
    assert verdict()[0] == "failed"
    edit(tmp_path, lambda result: result["versions"].update(guest="other"))
    assert verdict() == ("passed", "within the tolerance")
    (tmp_path / "spec.toml").write_text(LOOKUP)
    assert verdict()[1].startswith("stage translate")
    (tmp_path / "spec.toml").write_text("")
    edit(tmp_path, slower)
    assert verdict()[1].startswith("mean latency")


@pytest.mark.parametrize(("models", "said"), [("0123", "STALE"), (None, "with today's models")])
def test_without_gem5_it_says_whether_the_models_have_changed(tmp_path, monkeypatch, models, said):
    monkeypatch.setenv("VBASIM_GEM5", "")
    ours = shutil.copytree(ROOT / "baselines/gem5/translation-latency", tmp_path / "gem5")
    edit(ours, lambda result: result["versions"].update(models=models or models_digest(ROOT)))
    before = (ours / "sweep.json").read_bytes()
    for options in ((), ("--update",)):
        done = cli("check", ours, *options)
        assert (done.returncode, said in done.stdout) == (0, True)
    assert (ours / "sweep.json").read_bytes() == before


def test_a_baseline_from_before_the_xeon_is_checked_on_its_own_machine(tmp_path, monkeypatch):
    def machines(**how):
        with pytest.raises(StopIteration) as stopped:
            vbasim._check.check_one(ours, resolve(ours / "spec.toml"), None, **how)
        return {(c["gem5.machine"], c["cpu.model"]) for c in stopped.value.value.points()}

    def stop(spec, *_):
        raise StopIteration(spec)

    monkeypatch.setenv("VBASIM_GEM5", "gem5")
    monkeypatch.setattr(vbasim._check, "run_sweep", stop)
    ours = shutil.copytree(ROOT / "baselines/gem5/translation-latency", tmp_path / "gem5")
    (ours / "spec.toml").write_text("host = 'gem5'")
    assert machines(update=False) == {("xeon", "o3")}
    edit(ours, lambda result: result["config"].pop("gem5.machine"))
    assert machines(update=False) == {("small", "timing")}
    assert machines(update=True) == {("xeon", "o3")}
    (ours / "spec.toml").write_text("host = 'gem5'\ncpu.model = 'atomic'")
    assert machines(update=False) == {("small", "atomic")}


def test_points_that_came_or_went_fail(tmp_path):
    baseline(tmp_path, "host = 'bench'\nvary.seed = [1, 2]")
    (tmp_path / "spec.toml").write_text("host = 'bench'\nvary.seed = [2, 3]")
    statuses = {verdict.point: verdict.status for verdict in vbasim.check(tmp_path)}
    assert statuses == {"seed=1": "failed", "seed=2": "passed", "seed=3": "failed"}


def test_nothing_to_check_is_no_pass(tmp_path):
    assert cli("check", tmp_path).returncode == 2
    (tmp_path / "spec.toml").write_text("host = 'bench'")
    assert cli("check", tmp_path).returncode == 1


def test_a_failed_run_does_not_replace_a_baseline(tmp_path):
    before = (baseline(tmp_path, "host = 'bench'") / "sweep.json").read_bytes()
    (tmp_path / "spec.toml").write_text("workload.program = 'false'")
    assert [verdict.status for verdict in vbasim.check(tmp_path, update=True)] == ["failed"]
    assert (tmp_path / "sweep.json").read_bytes() == before


def test_the_fixture_in_a_users_repository(tmp_path):
    def run(lookup, *options):
        settings = {"host": "bench", "iommu.lookup_latency": lookup}
        test = f"def test_it(vbasim_check):\n    vbasim_check('mine', settings={settings})\n"
        (tmp_path / "test_mine.py").write_text(test)
        command = [sys.executable, "-B", "-m", "pytest", "-p", "vbasim.pytest_plugin", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    assert "--vbasim-update" in run("14ns").stdout
    assert run("14ns", "--vbasim-update").returncode == 0
    assert run("14ns").returncode == 0
    slower = run("34ns")
    assert (slower.returncode, "stage translate" in slower.stdout) == (1, True)
