# SPDX-License-Identifier: BSD-3-Clause
"""The translation-latency sweep, on each full-system host."""

import csv
import json

import numpy as np
import pytest

import vbasim
from support import DEVICE_STAGES, ONLY_INSTRUCTIONS, cli, options, shared_run
from vbasim._base.places import ROOT

LATENCY = "iommu.translation_latency"
RATE = "qemu.instruction_rate"
# A program sees a completion up to one turn of its polling loop late.
POLL_NS = 10
PINNED = (0, 350, 550, 950, 1350)


def settings(host):
    """gem5 keeps its default machine, since a mean wanders by 20 ns on the small one."""
    few = {"workload.ios": 200, "workload.warmup_ios": 100}
    return {"host": host} | (few if host == "gem5" else {})


class Sweep:
    def __init__(self, host, out):
        self.out = out
        self.done = cli("sweep", "translation-latency", *options(settings(host)), "--out", out)
        assert self.done.returncode == 0, self.done.stderr
        self.document = json.loads((out / "sweep.json").read_text())
        self.points = {tuple(p["values"].values()): p for p in self.document["points"]}

    def result(self, rw, latency):
        return self.points[rw, "sync" if latency is None else "bypassd", latency]["result"]

    def mean(self, rw, latency):
        return self.result(rw, latency)["latency_ns"]["mean"]


@pytest.fixture(scope="module")
def sweep(host, tmp_path_factory):
    return Sweep(host, tmp_path_factory.mktemp(host))


def test_reads_pay_for_translation_in_full(sweep):
    assert sweep.document["findings"][0]["slope"] == pytest.approx(1, abs=0.05)
    for ns in PINNED[1:]:
        rise = sweep.mean("randread", ns) - sweep.mean("randread", 0)
        assert rise / ns == pytest.approx(1, abs=0.05)


def test_writes_hide_translation_behind_their_data(sweep):
    transfer = sweep.result("randwrite", 0)["breakdown_ns"]["transfer"]
    assert 800 < transfer < 1350
    for ns in (*PINNED, "modelled"):
        exposed = 0 if ns == "modelled" else max(0, ns - transfer)
        rise = sweep.mean("randwrite", ns) - sweep.mean("randwrite", 0)
        assert rise == pytest.approx(exposed, abs=20)


def test_the_crossover_is_given(sweep):
    for rw, finding in zip(("randread", "randwrite"), sweep.document["findings"], strict=True):
        crossover = finding["crossover_ns"]
        assert f"bypassd stops beating sync at {crossover:,.0f} ns" in sweep.done.stdout
        expected = 1350 + sweep.mean(rw, None) - sweep.mean(rw, 1350)
        assert crossover == pytest.approx(expected, abs=40)


def test_the_crossover_says_what_it_rests_on(sweep, host):
    named = f"{RATE}=2320MHz (fitted" if host == "qemu" else "rests on cpu.model="
    assert named in sweep.done.stdout
    table = vbasim.crossovers(sweep.out)
    assert table["break_even"].tolist() == [f["crossover_ns"] for f in sweep.document["findings"]]


def test_every_request_is_accounted_for(sweep, host):
    ios = settings(host).get("workload.ios", 1000)
    for (_, path, latency), point in sweep.points.items():
        result, stats = point["result"], point["result"]["stats"]
        direct = ios if path == "bypassd" else 0
        assert result["config"]["host"] == host
        assert stats["ssd.commands"] == stats["ssd.completions"] == result["ios"] == ios
        assert stats["shim.direct"] == stats["iommu.vba_translations"] == direct
        assert stats["ssd.interrupts"] == ios - direct
        assert stats["shim.fallback"] == stats["iommu.faults"] == 0
        assert (stats["iommu.walk_reads"] >= ios) == (latency == "modelled")
        stages = result["breakdown_ns"]
        assert sum(stages.values()) == pytest.approx(result["latency_ns"]["mean"], abs=0.01)
        assert min(stages.values()) >= 0
        # The drive counts the time for which a queue is busy apart from the stages.
        busy_ns = (stats["ssd.user.busy_ps"] + stats["ssd.kernel.busy_ps"]) / ios / 1000
        assert sum(stages[name] for name in DEVICE_STAGES) == pytest.approx(busy_ns, abs=0.01)
        assert result["latency_ns"]["mean"] == pytest.approx(result["latency_ns"]["p50"], rel=0.02)


def test_no_translation_time_is_taken_for_software(sweep):
    """`software` is what the other stages leave, so it takes up any time that they miscount."""
    for rw in ("randread", "randwrite"):
        software = [
            sweep.result(rw, ns)["breakdown_ns"]["software"] for ns in (*PINNED, "modelled")
        ]
        assert max(software) - min(software) < POLL_NS


@pytest.mark.parametrize("rw", ["randread", "randwrite"])
@pytest.mark.parametrize("path", ["bypassd", "sync"])
def test_the_drives_stages_are_what_a_faster_cpu_cannot_shorten(path, rw):
    """If only instructions cost, twice their rate halves the software's time and nothing else.

    The guest's own clock thus gives the drive's time, with no help from the drive's counters.
    """
    point = {**ONLY_INSTRUCTIONS, "path": path, "workload.rw": rw}
    usual = shared_run(point)
    doubled = shared_run({**point, RATE: f"{2 * usual.config[RATE]}Hz"})
    hardware = 2 * doubled.latency_ns["mean"] - usual.latency_ns["mean"]
    stages = sum(usual.breakdown_ns[stage] for stage in DEVICE_STAGES)
    assert stages == pytest.approx(hardware, abs=POLL_NS)


def test_the_warm_up_leaves_no_drift(sweep):
    for point in sweep.points.values():
        ps = np.fromfile(sweep.out / point["directory"] / "raw/samples", dtype="<u8")[2:]
        assert np.median(ps[:100]) == pytest.approx(np.median(ps[-100:]), rel=0.002)


def test_the_files_and_the_progress(sweep):
    with (sweep.out / "results.csv").open() as file:
        heading, *rows = csv.reader(file)
    latencies = [f"latency_{name}_ns" for name in ("mean", "p50", "p99", "p999")]
    figures = ["ios", "iops", *latencies, "direct_share"]
    assert heading == ["workload.rw", "path", LATENCY, "status", *figures]
    assert [row[2] for row in rows] == [*map(str, PINNED), "modelled", ""] * 2
    assert (sweep.out / "latency.png").read_bytes().startswith(b"\x89PNG")
    assert "stops beating sync" in (sweep.out / "report.html").read_text()
    assert "14/14" in sweep.done.stderr


@pytest.mark.parametrize(("path", "latency"), [("bypassd", "modelled"), ("sync", None)])
def test_a_second_run_gives_identical_figures(sweep, host, path, latency):
    again = vbasim.run(settings={**settings(host), "path": path, "workload.rw": "randwrite"})
    first = sweep.result("randwrite", latency)
    for name in ("ios", "iops", "latency_ns", "breakdown_ns", "stats", "versions"):
        assert getattr(again, name) == first[name]


def test_the_instruction_rate_fits_bypassds_table_1():
    sync = shared_run({"path": "sync"})
    software = sync.breakdown_ns["software"] - sync.timer_overhead_ns
    assert software == pytest.approx(3830, rel=0.05)


def test_against_its_baseline(sweep, host, vbasim_check):
    verdicts = vbasim_check(f"../baselines/{host}/translation-latency")
    assert len(verdicts) == len(sweep.points)


def test_the_hosts_agree_on_the_drives_time(sweep):
    baseline = json.loads((ROOT / "baselines/gem5/translation-latency/sweep.json").read_text())
    for old, new in zip(baseline["points"], sweep.document["points"], strict=True):
        assert old["values"] == new["values"]
        assert in_drive(new["result"]) == pytest.approx(in_drive(old["result"]), rel=0.1)


def in_drive(result):
    stages = result["breakdown_ns"]
    return result["latency_ns"]["mean"] - stages["software"] - stages["copy"]
