# SPDX-License-Identifier: BSD-3-Clause
"""Lists, seeds, the store of points, failures and interruptions, on the bench host."""

import csv
import json
import os
import signal
from contextlib import suppress
from statistics import mean, stdev

import pandas as pd
import psutil
import pytest

import vbasim
from support import cli, start_cli, wait_for
from vbasim._runs import attempt, local_runner

BENCH = {"host": "bench", "workload.ios": 100}
LANES = {"pcie.lanes": [1, 4]}
ENDLESS = 10**8

pytestmark = pytest.mark.usefixtures("store")


def test_a_list_is_crossed_with_the_grid_from_python_a_spec_and_the_command_line(tmp_path):
    points = [{"workload.bs": "8k"}, {"workload": {"bs": "16k", "rw": "write"}}]
    table = vbasim.sweep(None, BENCH, LANES, points=points)
    assert table.iloc[:, :3].to_numpy().tolist() == [
        [8192, "randread", 1],
        [8192, "randread", 4],
        [16384, "write", 1],
        [16384, "write", 4],
    ]
    alone = vbasim.run(settings={**BENCH, **points[1], "pcie.lanes": 1})
    assert table["latency_mean_ns"][2] == alone.latency_ns["mean"]

    (tmp_path / "list.toml").write_text(
        "vary.pcie.lanes = [1, 4]\n[[point]]\nworkload.bs = 8k\n"
        "[[point]]\nworkload = {bs = 16k, rw = 'write'}\n"
    )
    pd.testing.assert_frame_equal(vbasim.sweep(tmp_path / "list.toml", BENCH), table)
    words = """--set host=bench --set workload.ios=100 --vary pcie.lanes=1,4
        --point workload.bs=8k --point workload.bs=16k workload.rw=write"""
    done = cli("sweep", *words.split(), "--workers=1", "--no-cache", cwd=tmp_path)
    pd.testing.assert_frame_equal(vbasim.load(tmp_path / "results/sweep"), table)
    assert "[sweep 1/4, 00:" in done.stderr


def test_seeds_give_students_interval(tmp_path):
    busy = {**BENCH, "workload.jobs": 8, "media.units": 4}
    table = vbasim.sweep(None, busy, LANES, seeds=5, out=tmp_path / "out")
    means = [vbasim.run(settings={**busy, "seed": n}).latency_ns["mean"] for n in range(1, 6)]
    row = table.iloc[1]
    assert (len(table), row["pcie.lanes"], row["seeds"], row["ios"]) == (2, 4, 5, 4000)
    assert row["latency_mean_ns"] == pytest.approx(mean(means), abs=0.001)
    # The 97.5th percentile of t with four degrees of freedom.
    assert row["latency_mean_ns_ci95"] == pytest.approx(2.7764 * stdev(means) / 5**0.5, rel=1e-4)
    assert list(pd.read_csv(tmp_path / "out/seeds.csv")["latency_mean_ns"][5:]) == means
    pd.testing.assert_frame_equal(vbasim.load(tmp_path / "out"), table)
    assert vbasim.sweep(None, busy, seeds=[7])["latency_mean_ns_ci95"].isna().all()


def test_seeds_in_a_spec_with_parts():
    few = {"workload.ios": 200, "workload.change_interval": "10us"}
    table = vbasim.sweep("bypassd-vs-moneta", few, parts=["changes"], seeds=2)
    assert list(table["seeds"]) == [2] * 4
    assert table["price_mean_ns_ci95"].notna().sum() == 2


def test_sweeps_share_points_until_an_input_or_the_build_changes(measured, monkeypatch):
    first = vbasim.sweep(None, BENCH, LANES)
    wider = vbasim.sweep(None, BENCH, {"pcie.lanes": [1, 4, 8]})
    pd.testing.assert_frame_equal(wider[:2], first)
    assert len(measured) == 3
    vbasim.sweep(None, BENCH, LANES, cache=False)
    assert len(measured) == 5
    monkeypatch.setattr("vbasim._machine.simulators.models_digest", lambda *_: "other")
    vbasim.sweep(None, BENCH, LANES)
    assert len(measured) == 7


def test_two_sweeps_at_once_simulate_each_point_once(tmp_path):
    words = "sweep", "--set=host=bench", "--set=workload.ios=30000", "--vary=seed=1,2,3,4,5,6"
    both = [start_cli(*words, "--out", tmp_path / name) for name in "ab"]
    assert [process.wait() for process in both] == [0, 0]
    a, b = (json.loads((tmp_path / name / "sweep.json").read_text()) for name in "ab")
    # Two simulations would not take the same time on the host.
    assert a == b


def simulators(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name() == "vbasim-bench" and process.cwd().startswith(str(folder)):
                found.append(process)
    return found


@pytest.mark.parametrize(
    ("send", "number", "status"),
    [
        (os.killpg, signal.SIGINT, 130),
        (os.kill, signal.SIGTERM, 130),
        (os.kill, signal.SIGKILL, -9),
    ],
)
def test_an_interrupted_sweep_leaves_no_process_and_loses_no_point(
    tmp_path, monkeypatch, send, number, status
):
    out, sizes = tmp_path / "out", [100, 200, ENDLESS]
    axis = f"workload.ios={','.join(map(str, sizes))}"
    sweep = start_cli("sweep", "--set=host=bench", "--vary", axis, "--no-cache", "--out", out)
    wait_for(lambda: len(list(out.glob("points/*/result.json"))) == 2 and simulators(out))
    send(sweep.pid, number)
    assert sweep.wait() == status
    assert (
        wait_for(lambda: not simulators(out)) if number == signal.SIGKILL else not simulators(out)
    )

    def only_the_last(config, *_, **__):
        assert config["workload.ios"] == ENDLESS
        raise vbasim.RunError("enough")

    monkeypatch.setattr(attempt, "measure", only_the_last)
    table = vbasim.sweep(None, {"host": "bench"}, {"workload.ios": sizes}, out=out, cache=False)
    assert list(table["status"]) == ["ok", "ok", "failed"]


def test_a_failed_point_is_a_row_with_its_log_and_is_tried_again(tmp_path, monkeypatch):
    measure = attempt.measure
    errors = {2: vbasim.RunError("=1+1"), 3: vbasim.RunTimeoutError("hung"), 4: OSError("full")}

    def flaky(config, *rest, **options):
        if config["seed"] in errors:
            raise errors[config["seed"]]
        return measure(config, *rest, **options)

    def sweep():
        return vbasim.sweep(None, BENCH, {"seed": [1, 2, 3, 4]}, out=tmp_path / "out")

    monkeypatch.setattr(attempt, "measure", flaky)
    assert list(sweep()["log"][1:]) == ["=1+1", "hung", "full"]
    with (tmp_path / "out/results.csv").open() as file:
        rows = [(row["status"], row["ios"], row["log"]) for row in csv.DictReader(file)]
    assert rows[:3] == [("ok", "100", ""), ("failed", "", "'=1+1"), ("timeout", "", "hung")]
    pooled = vbasim.sweep(None, BENCH, seeds=2).iloc[0]
    assert (pooled["status"], pooled["seeds"], pooled["log"]) == ("failed", 1, "=1+1")
    errors.clear()
    assert set(sweep()["status"]) == {"ok"}


@pytest.mark.parametrize(("free_mib", "workers"), [(1, 1), (400, 3), (10**6, 8)])
def test_memory_bounds_the_points_at_once(monkeypatch, free_mib, workers):
    sizes, pool = [], local_runner.ThreadPoolExecutor
    monkeypatch.setattr(local_runner, "_free_memory", lambda: free_mib * 2**20)
    monkeypatch.setattr(local_runner, "ThreadPoolExecutor", lambda n: sizes.append(n) or pool(n))
    vbasim.sweep(None, BENCH, LANES, workers=8)
    assert sizes == [workers]
