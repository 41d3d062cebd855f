# SPDX-License-Identifier: BSD-3-Clause
"""Specs with [[part]] tables, on the bench host."""

import csv

import pandas as pd
import pytest

import vbasim
from support import cli
from vbasim._specs.reader import resolve

SPEC = """
path = "moneta"
workload.file_size = "1M"
workload.ios = 50
workload.prime = true
vary.moneta.checking = [true, false]

[[part]]
name = "=1+<b>$"
hosts = ["gem5", "bench"]
x = "workload.extents"
y = ["price_mean_ns", "stages"]
vary.workload.extents = [1, 64]

[[part]]
name = "sizes"
hosts = ["bench"]
x = "workload.bs"
y = ["mb_per_s"]
moneta.checking = true
workload.bs = 512

[[part]]
name = "sizes"
hosts = ["bench"]
x = "workload.bs"
moneta.checking = true
vary.workload.bs = ["1k", "2k"]

[[part]]
name = "slow"
hosts = ["gem5"]
x = "seed"
"""


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "spec.toml").write_text(SPEC)
    return tmp_path / "spec.toml"


def test_each_part_has_its_own_points_and_metrics(spec, tmp_path):
    table = vbasim.sweep(spec, out=tmp_path / "out", progress=False)
    pd.testing.assert_frame_equal(vbasim.load(tmp_path / "out"), table)
    first, sizes = table[:4], table[4:]
    assert list(sizes["part"]) == ["sizes"] * 3
    assert list(sizes["workload.bs"]) == [512, 1024, 2048]
    assert list(sizes["mb_per_s"] * 1e6) == pytest.approx(
        list(sizes["iops"] * sizes["workload.bs"]), rel=1e-5
    )
    assert first["mb_per_s"].isna().all()

    checked, unchecked = first[:2], first[2:]
    assert checked["price_mean_ns"].iloc[0] == 60
    assert list(checked["price_mean_ns"]) == pytest.approx(list(checked["translate_ns"]), abs=0.01)
    assert unchecked["price_mean_ns"].isna().all()


@pytest.mark.parametrize(
    ("second", "axes"),
    [
        ('hosts = ["bench"]\nworkload.ios = 70', ["workload.bs", "host"]),
        ('hosts = ["bench"]\nworkload.bs = 512', ["workload.bs", "host"]),
        ("workload.jobs = 2", ["workload.bs", "workload.jobs"]),
        ("workload.ios = 70\nworkload.bs = 512", ["workload.bs"]),
    ],
)
def test_joined_tables_are_never_drawn_as_seeds_of_one_point(tmp_path, second, axes):
    table = '[[part]]\nname = "one"\nx = "workload.bs"\n'
    (tmp_path / "spec.toml").write_text(table + table + second)
    (part,) = resolve(tmp_path / "spec.toml", {}).parts(())
    assert part.axes == axes


def test_a_parts_name_stays_text(spec, tmp_path):
    done = cli("sweep", spec, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("=1+<b>$, on bench\n")
    with (tmp_path / "out/results.csv").open() as file:
        assert next(csv.DictReader(file))["part"] == "'=1+<b>$"
    assert "<h3>=1+&lt;b&gt;$, on bench</h3>" in (tmp_path / "out/report.html").read_text()
    assert (tmp_path / "out/parts.png").read_bytes().startswith(b"\x89PNG")


def test_a_setting_replaces_the_axes_of_the_chosen_parts(spec):
    table = vbasim.sweep(spec, {"workload.bs": "8k"}, parts="sizes", progress=False)
    assert list(table["workload.bs"]) == [8192]
