# SPDX-License-Identifier: BSD-3-Clause
"""fio, from its unmodified source."""

import pytest

import vbasim
from support import assert_clean, on
from vbasim._places import ROOT

JOBS = ROOT / "workloads/fio"


def test_verify_passes_over_many_extents(host, tmp_path):
    image = tmp_path / "after.img"
    size = "4m" if host == "qemu" else "256k"
    done = vbasim.execute(
        ["fio", f"--size={size}", "/opt/verify.fio"],
        {**on(host), "workload.file_size": size, "workload.extents": 50},
        put=[JOBS / "verify.fio"],
        save_image=image,
    )
    assert done.status == 0, done.stdout + done.stderr
    assert b"err= 0" in done.stdout
    stats = done.stats
    assert stats["shim.fallback"] == 0
    assert stats["ssd.user.commands"] == stats["shim.commands"] >= stats["shim.direct"] > 30
    assert_clean(image)


@pytest.mark.parametrize("path", ["bypassd", "sync"])
def test_fio_agrees_with_the_load_generator(path):
    ours = vbasim.run(settings={"path": path})
    fio = vbasim.run(settings={"path": path, "workload.fio": JOBS / "randread.fio"})
    # With an engine that does no I/O, all of fio's latency is its own.
    null = ["fio", "--name=null", "--ioengine=null", "--rw=randread", "--size=8m", "--minimal"]
    overhead_ns = 1000 * float(vbasim.execute(null, {"path": path}).stdout.split(b";")[39])
    assert 0 < overhead_ns < 1000
    excess = fio.latency_ns["mean"] - ours.latency_ns["mean"]
    # A real engine runs a few more instructions than that one.
    assert 0 < excess < 1.2 * overhead_ns
    for stage in ("submit", "translate", "media", "transfer", "complete"):
        assert fio.breakdown_ns[stage] == pytest.approx(ours.breakdown_ns[stage], abs=5)


def test_a_job_that_never_reaches_the_drive_fails(tmp_path):
    job = tmp_path / "job.fio"
    job.write_text("[a]\nfilename=/tmp/in-memory\nsize=64k\nrw=read\n")
    with pytest.raises(vbasim.RunError, match=r"shim\.direct should be at least 16, not 0"):
        vbasim.run(settings={"workload.fio": job})


def test_fios_own_complaint_is_passed_on(tmp_path):
    job = tmp_path / "job.fio"
    job.write_text("[a]\nsize=64k\nno_such_option=1\n")
    with pytest.raises(vbasim.RunError, match="no_such_option"):
        vbasim.run(settings={"workload.fio": job}, out=tmp_path / "out")
    # The failure does not hold the directory against the corrected job.
    job.write_text("[a]\nsize=64k\n")
    assert vbasim.run(settings={"workload.fio": job}, out=tmp_path / "out").ios == 16
