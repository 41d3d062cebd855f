# SPDX-License-Identifier: BSD-3-Clause
"""gem5 as a researcher runs it: their binary, and a copy of our scripts."""

import os
import re
import shutil
import subprocess

import pytest

import vbasim
from vbasim._places import ROOT

pytestmark = pytest.mark.gem5

SMALL = {"workload.ios": 100, "workload.warmup_ios": 50, "workload.file_size": "64M"}


@pytest.fixture(scope="module")
def gem5(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    shutil.copytree(ROOT / "configs/gem5", folder / "scripts")
    vbasim.prepare(settings=SMALL, out=folder / "machine")
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}

    def run(*arguments):
        command = [os.environ["VBASIM_GEM5"], "--listener-mode=off", *arguments]
        return subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )

    booted = run("scripts/boot.py", "machine", "checkpoint")
    assert booted.returncode == 0, booted.stderr
    return run


def mean(done):
    assert done.returncode == 0, done.stderr
    return int(re.search(r"100 requests, mean latency (\d+) ns", done.stdout)[1])


def test_one_checkpoint_restores_under_other_timings(gem5):
    run = ("scripts/run.py", "machine", "--restore", "checkpoint", "--set")
    fast = mean(gem5(*run, "iommu.translation_latency=0.55us"))
    slow = mean(gem5(*run, "iommu.translation_latency=550ns", "--set", "media.read_latency=3644ns"))
    assert slow - fast == pytest.approx(2000, abs=20)


def test_debug_flags_trace_walks_translations_and_commands(gem5):
    done = gem5("--debug-flags=Vba", "scripts/run.py", "machine", "--restore", "checkpoint")
    assert done.stdout.count("read blocks") == 150
    assert "read 1 entries at" in done.stdout
    assert "opcode 0x2: status 0" in done.stdout


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("iommu.translation_latency=550", "iommu.translation_latency: '550' needs a unit"),
        ("pcie.lane=4", "pcie.lane: is not a parameter"),
        ("ssd.block_size=4k", "ssd.block_size is 4096, but the checkpoint was taken with 512"),
    ],
)
def test_bad_settings_are_named(gem5, setting, message):
    done = gem5("scripts/run.py", "machine", "--restore", "checkpoint", "--set", setting)
    assert done.returncode != 0
    assert message in done.stderr


def test_an_out_of_order_core_changes_software_and_not_the_drive():
    timing, o3 = (
        vbasim.run(settings={**SMALL, "host": "gem5", "path": "sync", "cpu.model": model})
        for model in ("timing", "o3")
    )
    assert o3.breakdown_ns["software"] < 0.8 * timing.breakdown_ns["software"]
    assert o3.breakdown_ns["media"] == timing.breakdown_ns["media"]


@pytest.mark.parametrize("path", ["bypassd", "sync"])
def test_two_cores_run_two_jobs(path):
    two = {"cpu.cores": 2, "workload.jobs": 2}
    result = vbasim.run(settings={**SMALL, **two, "host": "gem5", "path": path})
    assert result.stats["ssd.commands"] == 200
    assert 1.8 < result.iops * result.latency_ns["mean"] / 1e9 <= 2


def test_an_interrupt_that_arrives_as_the_core_halts_wakes_it():
    """The drive answers at about the time that the kernel has put the caller to sleep."""
    fast = {"ssd.command_time": 0, "media.bandwidth": "1000GB/s"}
    few = {"workload.ios": 20, "workload.warmup_ios": 5, "host": "gem5", "path": "sync"}
    for ns in (300, 400, 500):
        result = vbasim.run(settings={**fast, **few, "media.read_latency": f"{ns}ns"})
        assert result.latency_ns["p999"] < 50_000
