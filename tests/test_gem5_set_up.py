# SPDX-License-Identifier: BSD-3-Clause
"""The checkpoint after a workload's set-up, which points share."""

import pytest

import vbasim
from gem5_support import FEW, restored_by
from support import shared_folder
from vbasim._machine.hosts import gem5_checkpoints

pytestmark = pytest.mark.gem5_short

XEON = {**FEW, "gem5.machine": "xeon"}


@pytest.mark.parametrize(
    ("other", "is_shared"),
    [
        ({"iommu.translation_latency": "1350ns"}, True),
        ({"gem5.machine": "xeon"}, True),
        ({"iommu.cache_ftes": True, "pcie.lanes": 8}, True),
        ({"path": "moneta"}, False),
    ],
    ids=str,
)
def test_points_share_a_set_up_unless_their_jobs_differ(other, is_shared):
    first, second = (restored_by(shared_folder(each)) for each in (FEW, FEW | other))
    assert first.parents[1].name == second.parents[1].name == "set-ups"
    assert (first == second) == is_shared


def test_a_restored_set_up_has_warm_caches(monkeypatch):
    """With no warm-up, only the set-up has brought the program and the tables into the caches."""
    settings = {**XEON, "workload.warmup_ios": 0, "workload.ios": 20}
    restored = vbasim.run(settings=settings)
    monkeypatch.setattr(gem5_checkpoints, "set_up", lambda binary, boot, *_: boot)
    straight = vbasim.run(settings=settings)
    # The first request also makes the queue, and a few of the core's own page walks miss in that.
    assert restored.latency_ns["mean"] == pytest.approx(straight.latency_ns["mean"], rel=0.01)
    assert restored.latency_ns["p50"] == pytest.approx(straight.latency_ns["p50"], abs=3)
    assert restored.breakdown_ns["translate"] == pytest.approx(
        straight.breakdown_ns["translate"], abs=3
    )


@pytest.mark.parametrize(("keeps_ftes", "start"), [(False, "set-ups"), (True, "checkpoints")])
def test_a_program_is_set_up_until_its_region(tmp_path, keeps_ftes, start):
    """Its output is whole. A checkpoint would lose the FTEs that its first reads had cached."""
    read = "dd if=workload.dat of=/dev/null bs=4k count=8 status=none"
    program = {
        "workload.program": ["sh", "-c", f"echo before; {read}; echo go; sleep 0.001; {read}"],
        "workload.begin_line": "go",
        "cpu.cores": 1,
    }
    settings = {k: v for k, v in FEW.items() if not k.endswith("ios")} | program
    result = vbasim.run(settings={**settings, "iommu.cache_ftes": keeps_ftes}, out=tmp_path)
    assert restored_by(tmp_path).parents[1].name == start
    assert (tmp_path / "raw/stdout").read_text() == "before\ngo\n"
    assert result.stats["shim.direct.reads"] == 8
