# SPDX-License-Identifier: BSD-3-Clause
"""Programs, specs, results and a media library that were made with commit c54002f."""

import dataclasses
import hashlib
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import vbasim

RELEASED = Path(__file__).parent / "fixtures/format-1"


def restricted(now, then):
    """Return today's value without the names that the release did not have."""
    if isinstance(then, dict):
        return {name: restricted(now[name], value) for name, value in then.items() if name in now}
    return now


def assert_same_table(table, csv):
    """Today's table may have more columns. Those of the release keep their values and order."""
    then = pd.read_csv(csv)
    now = pd.read_csv(io.StringIO(table.to_csv(index=False)))
    kept = [column for column in now if column in then]
    pd.testing.assert_frame_equal(now[kept], then, check_exact=True)


def files_in(folder):
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}


def copied(name, tmp_path):
    return shutil.copytree(RELEASED / name, tmp_path / name)


def compile_c(source, target, *options):
    """Compile against the release's headers, and none of today's."""
    command = ["gcc", *options, "-I", RELEASED / "include", "-xc", RELEASED / source, "-o", target]
    subprocess.run(command, check=True)


def printed_by_the_program(folder, *arguments):
    command = [sys.executable, RELEASED / "program.py", *arguments]
    return json.loads(subprocess.check_output(command, cwd=folder))


def test_a_python_program_prints_what_it_did(tmp_path):
    then = json.loads((RELEASED / "program.json").read_text())
    assert restricted(printed_by_the_program(tmp_path), then) == then


def test_a_python_program_that_needs_the_guest(tmp_path):
    zeros = hashlib.sha256(bytes(2**20)).hexdigest()
    assert printed_by_the_program(tmp_path, "guest") == {
        "execute": [0, f"{zeros}  workload.dat\n", True],
        "prepare": 1,
    }


def test_a_guest_program_overlaps_its_requests(tmp_path):
    specs = copied("specs", tmp_path)
    compile_c("overlap.c.txt", specs / "overlap")
    result = vbasim.run(specs / "program.toml", out=tmp_path / "out")
    printed = (tmp_path / "out/raw/stdout").read_text()
    assert printed == f"bytes={16 * 4096} intact=8 overlapped=1 refused=1\n"
    assert (result.stats["shim.direct.writes"], result.stats["shim.direct.reads"]) == (8, 8)
    assert result.config["workload.data"] == str(specs / "data")


@pytest.mark.parametrize("name", ["units", "points", "extends", "parts"])
def test_a_spec_gives_the_same_table(name):
    spec = RELEASED / f"specs/{name}.toml"
    assert_same_table(vbasim.sweep(spec), spec.with_suffix(".csv"))


def test_a_media_library_gives_the_same_table(tmp_path):
    specs = copied("specs", tmp_path)
    compile_c("queue.c.txt", specs / "libqueue.so", "-shared", "-fPIC")
    table, then = (
        vbasim.sweep(specs / "media.toml", out=tmp_path / "out"),
        pd.read_csv(specs / "media.csv"),
    )
    # The release started several jobs at once, which lengthened their tail.
    for column, error in (
        ("ios", 0),
        ("iops", 0.002),
        ("latency_mean_ns", 0.002),
        ("latency_p99_ns", 1e-6),
    ):
        assert list(table[column]) == pytest.approx(list(then[column]), rel=error)
    reads = json.loads((tmp_path / "out/sweep.json").read_text())["points"][0]["result"]
    assert (reads["breakdown_ns"]["media"], reads["stats"]["queue.reads"]) == (7000, 100)
    assert "queue: only an example" in reads["notes"]


def test_a_baseline_passes_exactly():
    verdicts = vbasim.check(RELEASED / "baseline")
    assert [(v.status, v.lines) for v in verdicts] == [("passed", ("exactly",))] * 2


def test_each_result_opens_whole():
    files = [RELEASED / "run/result.json", *RELEASED.glob("sweep/points/*/result.json")]
    assert len(files) == 3
    for file in files:
        saved = json.loads(file.read_text())
        del saved["format"]
        loaded = dataclasses.asdict(vbasim.load(file.parent))
        assert {name: loaded[name] for name in saved} == saved


@pytest.mark.parametrize("name", ["sweep", "sweep/results.csv", "sweep/sweep.json"])
def test_a_sweep_opens_whole(name):
    table = vbasim.load(RELEASED / name)
    assert table.to_csv(index=False) == (RELEASED / "sweep/results.csv").read_text()
    saved = json.loads((RELEASED / "sweep/sweep.json").read_text())
    assert table.attrs["findings"] == saved["findings"] != []
    assert vbasim.plot(table).axes[0].lines


@pytest.mark.parametrize("name", ["run", "sweep"])
def test_force_replaces_a_directory_and_keeps_the_users_files(tmp_path, name):
    out = copied(name, tmp_path)
    theirs = {"notes.txt", "raw/mine.csv", "report-plots/mine.png", "points/fec603241ff4/notes"}
    for file in theirs:
        (out / file).parent.mkdir(parents=True, exist_ok=True)
        (out / file).write_text(file)
    before, settings = files_in(out), {"host": "bench", "workload.ios": 20}
    with pytest.raises(vbasim.InputError, match="--force"):
        vbasim.run(settings=settings, out=out)
    assert files_in(out) == before

    result = vbasim.run(settings=settings, out=out, force=True)
    assert vbasim.load(out) == result
    assert all((out / file).read_text() == file for file in theirs)
    vbasim.run(settings=settings, out=tmp_path / "fresh")
    # The release's marker may stay, since it holds no result.
    assert files_in(out) - {".identity"} == theirs | files_in(tmp_path / "fresh")
