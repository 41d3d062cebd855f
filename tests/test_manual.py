# SPDX-License-Identifier: BSD-3-Clause
"""The manual's commands run, its links lead somewhere, and its reference is today's."""

import re
import subprocess
import sys

import pytest

import vbasim
from support import cli
from vbasim._base.places import ROOT
from vbasim._commands.reference import statistics

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def run_in(folder, blocks):
    (folder / "vbasim").write_text(f'#!/bin/sh\nexec "{sys.executable}" -P -m vbasim "$@"\n')
    (folder / "vbasim").chmod(0o755)
    script = ["sh", "-ec", "".join(blocks)]
    done = subprocess.run(script, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_tutorial_up_to_gem5(tmp_path):
    printed = run_in(tmp_path, [block for block in commands("tutorial.md") if "gem5" not in block])
    assert re.search(r'"shim.direct": [1-9]', printed)
    assert "writes: 1 passed exactly" in printed
    small, large = vbasim.load(tmp_path / "results/walk-cache")["latency_mean_ns"]
    assert large < small - 30


def test_the_example_of_a_media_model(tmp_path):
    for name in ("src", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    run_in(tmp_path, [block.replace("/tmp/", "./") for block in commands("extending.md")])
    result = vbasim.load(tmp_path / "queue")
    assert (result.breakdown_ns["media"], result.stats["queue.reads"]) == (7000, 1000)


def test_the_reference_is_todays_and_has_every_statistic():
    assert cli("reference").stdout == (ROOT / "docs/reference.md").read_text()
    assert statistics().keys() - {"workload.changes"} == vbasim.run().stats.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        titles = re.findall(r"^#+ (.*)", (page.parent / (file or page.name)).read_text(), re.M)
        anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
        assert not anchor or anchor in anchors, f"{file}#{anchor}"


def test_the_fixture_loads_from_a_checkout(tmp_path):
    (block,) = [block for block in commands("regression.md") if "pytest_plugin" in block]
    test = "def test_it(vbasim_check):\n    vbasim_check('mine', settings={'host': 'bench'})\n"
    (tmp_path / "test_mine.py").write_text(test)
    start = f"unset PYTHONPATH; VBASIM='{ROOT}'\n"
    assert "1 passed" in run_in(tmp_path, [start, f"{block.strip()} --vbasim-update"])
