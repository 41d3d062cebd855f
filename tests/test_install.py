# SPDX-License-Identifier: BSD-3-Clause
"""vbasim after `pip install`, with no checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import vbasim
from support import service
from vbasim._base.places import ROOT, cache_directory

LEFT_OUT = shutil.ignore_patterns(".git", "build", "results", ".*_cache", "__pycache__")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A new Python environment, which borrows our dependencies and our Linux and QEMU."""
    home = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "venv"], check=True)
    packages = next(home.glob("venv/lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    builds = cache_directory() / "builds"
    before = set(builds.glob("*"))
    yield home
    for made in set(builds.glob("*")) - before:
        shutil.rmtree(made)


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_the_main_sweep_runs_from_an_empty_directory(home, tmp_path, source):
    python, copy = home / "venv/bin/python", shutil.copytree(ROOT, tmp_path / "c", ignore=LEFT_OUT)
    if source == "wheel":
        run(python, "-m", "hatchling", "build", "-t", "wheel", cwd=copy)
        target = next(copy.glob("dist/*.whl"))
    else:
        git = (
            service("git"),
            "-c",
            "user.name=test",
            "-c",
            "user.email=",
            "-c",
            "commit.gpgsign=false",
        )
        for step in (["init"], ["add", "."], ["commit", "-m", "all"]):
            run(*git, *step, cwd=copy)
        target = f"git+{copy.as_uri()}"
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--force-reinstall")
    run(python, "-m", "pip", "install", *offline, "--disable-pip-version-check", target, cwd=home)
    shutil.rmtree(copy)

    printed = run(home / "venv/bin/vbasim", "sweep", "translation-latency", cwd=tmp_path)
    assert "bypassd stops beating sync" in printed
    table = vbasim.load(tmp_path / "results/translation-latency")
    assert table["latency_mean_ns"][5] == vbasim.run().latency_ns["mean"]
    assert "vbasim_check" in run(python, "-m", "pytest", "--fixtures", cwd=tmp_path)
    where = run(python, "-c", "import vbasim; print(vbasim.__file__)", cwd=tmp_path)
    assert Path(where).is_relative_to(home)
