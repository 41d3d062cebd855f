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
        ({"gem5": "25.1.0.0", "models": models_digest(ROOT, "gem5")}, "supports 24.0.0.1"),
        ("nonsense", "does not run as gem5 does"),
    ],
)
def test_an_unfit_gem5_is_refused(monkeypatch, tmp_path, identity, message):
    binary = tmp_path / "gem5.opt"
    binary.write_text(f"#!/bin/sh\necho '{json.dumps(identity)}'\n")
    binary.chmod(0o755)
    monkeypatch.setenv("VBASIM_GEM5", str(binary))
    with pytest.raises(vbasim.MissingError, match=message):
        vbasim.run(settings={"host": "gem5"})
    assert "gem5" in failures()


@pytest.mark.parametrize(
    ("classes", "supported"), [(["PciDevice"], True), (["PciDevice", "PciEndpoint"], False)]
)
def test_a_gem5_with_another_pci_interface_is_refused_at_its_build(tmp_path, classes, supported):
    (tmp_path / "dev/pci").mkdir(parents=True)
    (tmp_path / "dev/pci/device.hh").write_text("".join(f"class {name};" for name in classes))
    said = gem5_release.refusal(tmp_path)
    assert said is None if supported else said.endswith("use gem5 v24.0.0.1")
