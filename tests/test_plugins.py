# SPDX-License-Identifier: BSD-3-Clause
"""Paths and workloads from files outside the package, with the two of examples/."""

import json
import os

import pytest

import vbasim
from support import cli, options
from vbasim._base.places import ROOT
from vbasim.extend import KernelPath, compiled

PATH, WORKLOAD = ROOT / "examples/posix_aio_path.py", ROOT / "examples/update_workload.py"
FEW = {"workload.ios": 100, "workload.file_size": "16M"}


def with_plugins(*arguments, files=(PATH, WORKLOAD)):
    """A process of its own keeps the plug-ins' keys from the other tests."""
    return cli(*arguments, env={**os.environ, "VBASIM_PLUGINS": ":".join(map(str, files))})


def sweep(out, *points):
    listed = [word for point in points for word in ("--point", *point.split())]
    done = with_plugins("sweep", *options(FEW), *listed, "--out", out)
    assert done.returncode == 0, done.stderr
    return [point["result"] for point in json.loads((out / "sweep.json").read_text())["points"]]


def test_the_example_path_adds_only_software_to_sync(tmp_path):
    aio = "path=posix_aio"
    sync, kept, fresh = sweep(tmp_path, "path=sync", aio, f"{aio} posix_aio.keep_threads=off")
    assert kept["stats"]["ssd.kernel.commands"] == 100
    assert kept["breakdown_ns"]["media"] == sync["breakdown_ns"]["media"]
    software = [each["breakdown_ns"]["software"] for each in (sync, kept, fresh)]
    assert software[0] + 500 < software[1] < software[2] - 500
    assert f"plug-in {PATH.name}" in kept["files"]
    assert f"plug-in {PATH.name}" not in sync["files"]


def test_the_example_workload_costs_a_read_and_a_write(tmp_path):
    read, write, update = sweep(
        tmp_path, "workload.rw=randread", "workload.rw=randwrite", "update.record_size=100"
    )
    assert (update["workload"], update["ios"]) == ("update", 100)
    assert update["stats"]["shim.direct.reads"] == update["stats"]["shim.direct.writes"] == 100
    both = read["latency_ns"]["mean"] + write["latency_ns"]["mean"]
    assert update["latency_ns"]["mean"] == pytest.approx(both, rel=0.02)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"update.record_size": "8k"}, "update.record_size=8KiB: is more than workload.bs"),
        ({"update.record_size": 1, "workload.rw": "read"}, "no effect with update.record_size"),
        ({"update.record_size": 1, "workload.measure": "open"}, "cannot go with"),
        ({"update.record_size": 1, "path": "raw"}, "makes its own calls"),
        ({"path": "posix_aio", "host": "bench"}, "host=bench has no kernel"),
    ],
)
def test_their_rules_hold(tmp_path, settings, message):
    done = with_plugins("run", *options(settings), "--out", tmp_path / "out")
    assert done.returncode == 2
    assert message in done.stderr


def test_a_path_has_the_keys_of_the_one_that_it_extends(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from vbasim.extend import Bypassd\nclass Mine(Bypassd):\n    name = 'mine'\n"
    )
    words = "--set=host=bench", "--set=iommu.translation_latency=2us", "--vary=path=bypassd,mine"
    done = with_plugins("sweep", *words, "--out", tmp_path / "out", files=[tmp_path / "mine.py"])
    assert done.returncode == 0, done.stderr
    ours, mine = vbasim.load(tmp_path / "out")["latency_mean_ns"]
    assert ours == mine > 6000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "mine.py is not a file"),
        ("x = 1\ny = z\n", "mine.py, line 2: NameError"),
        ("def (:\n", "SyntaxError"),
        ("from vbasim.extend import *\nclass A(KernelPath): name = 'sync'", "the name is taken"),
        (
            "from vbasim.extend import *\n"
            "class A(KernelPath): name = 'a'; keys = (Parameter('seed', FLAG, 'on', ''),)",
            "seed: the key is declared twice",
        ),
    ],
)
def test_a_bad_plug_in_is_named(tmp_path, text, message):
    if text:
        (tmp_path / "mine.py").write_text(text)
    done = with_plugins("params", files=[tmp_path / "mine.py"])
    assert done.returncode == 2
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_part_that_no_loaded_file_holds_is_refused():
    with pytest.raises(vbasim.InputError, match="Stray must be in a file that VBASIM_PLUGINS"):
        type("Stray", (KernelPath,), {"name": "stray", "__module__": "__main__"})


def test_c_that_does_not_compile_is_reported():
    with pytest.raises(vbasim.InputError, match=r"(?s)broken does not compile.*undeclared"):
        compiled("broken", "int main(void) { return absent; }")
