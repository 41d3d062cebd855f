# SPDX-License-Identifier: BSD-3-Clause
"""SCons is skipped only while nothing that it reads or makes has changed."""

import subprocess

import pytest

from vbasim._base import build
from vbasim._base.errors import MissingError


def test_a_change_or_a_failure_brings_scons_back(tmp_path, monkeypatch):
    statuses, calls = [1, 0, 0, 0, 0, 0], []

    def scons(command, **_):
        calls.append(command[-1])
        return subprocess.CompletedProcess(command, statuses.pop(0))

    (tmp_path / "src").mkdir()
    (tmp_path / "build").mkdir()
    (tmp_path / "build/vbasim-bench").write_text("")
    monkeypatch.setattr(build, "ROOT", tmp_path)
    monkeypatch.setattr(build, "build_directory", lambda: tmp_path / "build")
    monkeypatch.setattr(build._packages, "survey", list)
    monkeypatch.setattr(subprocess, "run", scons)
    with pytest.raises(MissingError):
        build.build("bench")
    for change in (
        lambda: None,
        lambda: (tmp_path / "src/new.cc").write_text(""),
        lambda: (tmp_path / "src/new.cc").write_text("int a;"),
        (tmp_path / "build/vbasim-bench").unlink,
    ):
        change()
        build.build("bench")
        build.build("bench")
    build.build("guest")
    build.build("bench", "guest")
    assert calls == ["bench"] * 5 + ["guest"]
