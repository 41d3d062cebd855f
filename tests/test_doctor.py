# SPDX-License-Identifier: BSD-3-Clause
"""What is said of a machine, and of a gem5 binary, that will not do."""

import json

import pytest

import vbasim
from support import cli
from vbasim._base.places import ROOT
from vbasim_parameters import gem5_release
from vbasim_parameters.generate import models_digest


def failures():
    return {c.name: c.detail for c in vbasim.doctor() if c.required and not c.ok}


def mock_gem5(monkeypatch, folder, identity):
    binary = folder / "gem5.opt"
    binary.write_text(f"#!/bin/sh\necho '{json.dumps(identity)}'\n")
    binary.chmod(0o755)
    monkeypatch.setenv("VBASIM_GEM5", str(binary))


def test_this_machine_is_ready():
    assert failures() == {}
    assert cli("doctor").returncode == 0


def test_a_bad_source_tree_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("VBASIM_LINUX_SOURCE", str(tmp_path))
    assert failures() == {"linux source": f"VBASIM_LINUX_SOURCE={tmp_path}"}
    assert cli("doctor").returncode == 3


@pytest.mark.parametrize(
    ("identity", "message"),
    [
        ({"gem5": "24.0.0.1", "models": None}, "built without EXTRAS"),
        ({"gem5": "24.0.0.1", "models": "0123"}, r"other models \(0123\)"),
        ("nonsense", "does not run as gem5 does"),
    ],
)
def test_an_unfit_gem5_is_refused(monkeypatch, tmp_path, identity, message):
    mock_gem5(monkeypatch, tmp_path, identity)
    with pytest.raises(vbasim.MissingError, match=message):
        vbasim.run(settings={"host": "gem5"})
    assert "gem5" in failures()


@pytest.mark.parametrize("version", [*gem5_release.TESTED, "26.0.0.0"])
def test_an_untested_gem5_gets_a_warning_and_no_refusal(monkeypatch, tmp_path, capsys, version):
    mock_gem5(monkeypatch, tmp_path, {"gem5": version, "models": models_digest(ROOT, "gem5")})
    assert failures() == {}
    warning = "gem5 v26.0.0.0 is untested; the tested releases are v25.1.0.1 and v24.0.0.1"
    assert (warning in capsys.readouterr().err) == (version not in gem5_release.TESTED)


def test_a_gem5_without_ruby_is_refused_for_that_machine(monkeypatch, tmp_path):
    mock_gem5(monkeypatch, tmp_path, {"gem5": "24.0.0.1", "models": models_digest(ROOT, "gem5")})
    with pytest.raises(vbasim.MissingError, match="needs Ruby's MESI_Two_Level"):
        vbasim.run(settings={"host": "gem5", "gem5.machine": "ruby"})


def test_with_no_private_debian_the_machines_own_packages_are_listed(monkeypatch, tmp_path):
    monkeypatch.setenv("VBASIM_DEBIAN", "none")
    monkeypatch.setenv("PATH", str(tmp_path))
    said = failures()
    assert said["bison"] == "bison is missing; Debian has it in bison"
    assert "set VBASIM_LINUX_SOURCE" in said["linux source"]
