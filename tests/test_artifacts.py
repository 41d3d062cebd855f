# SPDX-License-Identifier: BSD-3-Clause
"""vbasim export and vbasim reproduce."""

import gzip
import io
import json
import os
import shutil
import subprocess
import tarfile

import pytest

import vbasim
from gem5_support import FEW
from support import SMALL, cli, shared_folder, slow
from vbasim._base.build import tool
from vbasim._base.places import ROOT, cache_directory
from vbasim._machine import simulators
from vbasim._machine.guest import code_map, image, initrd
from vbasim._runs.artifact import archive

LATENCY = "iommu.translation_latency"
BENCH = {"host": "bench", "workload.ios": 50}
TRACE = "".join(f"{n * 200},host,0,Read,{n * 8192},4096,100\n" for n in range(40))
SCRIPT = "#!/bin/sh\ndd if=workload.dat of=/dev/null bs=4k count=40 iflag=direct\n"


def contents(file):
    with tarfile.open(file) as tar:
        small = (member for member in tar if member.isreg() and member.size < 2**24)
        return {member.name: tar.extractfile(member).read() for member in small}


def packed(path, files, links=()):
    with tarfile.open(path, "w:gz") as tar:
        for name, target, kind in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, str(target)
            tar.addfile(member)
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return path


@pytest.fixture
def nothing_is_built(monkeypatch):
    """Return a function after which no part of a guest can be made, or taken from the cache."""

    def refuse(*_, **__):
        pytest.fail("it used this machine's guest")

    def from_now_on():
        for module, name in ((initrd, "ensure"), (image, "ensure"), (code_map, "record")):
            monkeypatch.setattr(module, name, refuse)
        monkeypatch.setattr(simulators, "build", lambda *t: {*t} <= {"qemu"} or refuse())

    return from_now_on


def test_a_sweep_of_a_program_and_a_trace_comes_again_from_its_file_alone(
    tmp_path, nothing_is_built, measured
):
    own = tmp_path / "the author's"
    (own / "tools").mkdir(parents=True)
    (own / "tools/read.sh").write_text(SCRIPT)
    (own / "tools/go").symlink_to(own / "tools/read.sh")
    (own / "msr.csv").write_text(TRACE)
    points = [
        {"workload.program": "sh /opt/tools/go", "workload.put": own / "tools"},
        {"workload.replay": own / "msr.csv", "path": "sync"},
    ]
    table = vbasim.sweep(None, SMALL, points=points, out=own / "out")
    file = vbasim.export(own / "out", out=tmp_path / "paper.tar.gz")
    whole = gzip.decompress(file.read_bytes())
    for place in (tmp_path, ROOT, cache_directory()):
        assert bytes(place) not in whole

    shutil.rmtree(own)
    nothing_is_built()
    measured.clear()
    done = vbasim.reproduce(file, out=tmp_path / "again")
    assert (done.identical, done.points, done.other_versions, len(measured)) == (True, 2, [], 2)
    assert vbasim.load(tmp_path / "again")["iops"].tolist() == table["iops"].tolist()


@pytest.mark.parametrize(
    "settings",
    [
        slow({"workload.application": "btree", "app.records": 20_000, "workload.ios": 100}),
        slow({"tenant.a.path": "sync", "tenant.b.path": "io_uring", "tenant.b.workload.jobs": 2}),
        pytest.param(FEW, marks=pytest.mark.gem5_short),
    ],
)
def test_a_run_comes_again(tmp_path, nothing_is_built, settings):
    file = vbasim.export(shared_folder(settings), out=tmp_path / "run.tar.gz")
    nothing_is_built()
    assert vbasim.reproduce(file).identical


def test_a_fio_job_takes_its_includes_its_variables_and_its_log(tmp_path, monkeypatch):
    own = tmp_path / "own"
    own.mkdir()
    (own / "common").write_text("direct=1\nbs=${SIZE}\n")
    reads = "".join(f"f read {n * 4096} 4096\n" for n in range(20))
    (own / "log").write_text(f"fio version 2 iolog\nf add\nf open\n{reads}f close\n")
    (own / "job.fio").write_text(f"[a]\ninclude {own}/common\nread_iolog={own}/log\n")
    monkeypatch.setenv("SIZE", "4k")
    vbasim.run(settings={**SMALL, "workload.fio": own / "job.fio"}, out=own / "out")
    file = vbasim.export(own / "out", out=tmp_path / "a.tar.gz")
    assert contents(file)["inputs/1/job.fio"] == b"[a]\ndirect=1\nbs=4k\nread_iolog=iolog-0\n"
    shutil.rmtree(own)
    monkeypatch.delenv("SIZE")
    assert vbasim.reproduce(file).identical


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    """The files of an artifact of a sweep with seeds, a question and probes."""
    folder = tmp_path_factory.mktemp("artifact")
    vary = {"path": ["bypassd", "moneta"], LATENCY: [0, "300ns"]}
    settings = {**BENCH, "moneta.completion": "sleep", "workload.rw": "randrw"}
    vbasim.sweep(None, settings, vary, seeds=2, metric="iops", out=folder, progress=False)
    return contents(vbasim.export(folder, out=folder / "a.tar.gz"))


def edited(good, name, change):
    saved = json.loads(good[name])
    change(saved)
    return {**good, name: json.dumps(saved).encode()}


def test_the_command_repeats_the_search_and_names_what_differs(good, tmp_path):
    done = cli("reproduce", packed(tmp_path / "a.tar.gz", good), cwd=tmp_path)
    assert (done.returncode, done.stdout.split(":")[0]) == (0, "identical")
    again = json.loads((tmp_path / "results/a-reproduced/sweep.json").read_text())
    assert again["crossovers"] == json.loads(good["sweep.json"])["crossovers"] != []

    def nudge(sweep):
        sweep["probes"][0]["result"]["latency_ns"]["p99"] += 0.001

    done = cli(
        "reproduce", packed(tmp_path / "b.tgz", edited(good, "sweep.json", nudge)), cwd=tmp_path
    )
    assert (done.returncode, done.stdout.split(":")[0]) == (1, "different")
    assert "latency_ns p99: was" in done.stdout


def test_each_requests_latency_is_compared_too(good, tmp_path):
    files = edited(good, "artifact.json", lambda a: a["points"][0]["samples"].update(samples="0"))
    (line,) = vbasim.reproduce(packed(tmp_path / "a", files), progress=False).differences
    assert "samples samples: was 0" in line


def test_parts_and_their_metrics_travel(tmp_path):
    parts = ["completion"]
    vbasim.sweep("moneta-latency", {"host": "bench"}, parts=parts, out=tmp_path / "out")
    done = vbasim.reproduce(vbasim.export(tmp_path / "out", out=tmp_path / "a"), out=tmp_path / "b")
    assert (done.identical, done.points) == (True, 6)
    assert (tmp_path / "b/results.csv").read_text() == (tmp_path / "out/results.csv").read_text()


def test_code_for_the_host_runs_only_if_it_is_trusted(programs, tmp_path):
    (tmp_path / "queue.cfg").write_text("7000")
    media = {"ssd.media_library": programs / "libqueue.so", "ssd.config": tmp_path / "queue.cfg"}
    vbasim.run(settings=BENCH | media, out=tmp_path / "out")
    file = vbasim.export(tmp_path / "out", out=tmp_path / "a")
    with pytest.raises(vbasim.InputError, match=r"libqueue\.so would run .* --trust"):
        vbasim.reproduce(file)
    assert vbasim.reproduce(file, trust=True).identical


def test_a_changed_input_is_not_packed_as_if_it_had_been_measured(programs, tmp_path):
    (tmp_path / "queue.cfg").write_text("7000")
    media = {"ssd.media_library": programs / "libqueue.so", "ssd.config": tmp_path / "queue.cfg"}
    vbasim.run(settings=BENCH | media, out=tmp_path / "out")
    (tmp_path / "queue.cfg").write_text("8000")
    with pytest.raises(vbasim.InputError, match=r"files that changed: ssd\.config queue\.cfg"):
        vbasim.export(tmp_path / "out", out=tmp_path / "a")
    assert not (tmp_path / "a").exists()


def test_a_file_is_replaced_only_when_asked(tmp_path):
    (tmp_path / "a").write_text("mine")
    with pytest.raises(vbasim.InputError, match="--force"):
        vbasim.export(shared_folder(BENCH), out=tmp_path / "a")
    assert (tmp_path / "a").read_text() == "mine"
    first = vbasim.export(shared_folder(BENCH), out=tmp_path / "a", force=True).read_bytes()
    assert vbasim.export(shared_folder(BENCH), out=tmp_path / "b").read_bytes() == first


def test_no_member_is_written_outside_its_folder(tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_text("mine")
    cases = [
        ({f"{outside}/new": b"x"}, []),
        ({"../outside/new": b"x"}, []),
        ({"a/../../outside/new": b"x"}, []),
        ({"link/new": b"x"}, [("link", outside, tarfile.SYMTYPE)]),
        ({"link": b"x"}, [("link", outside / "kept", tarfile.SYMTYPE)]),
        ({"link": b"x"}, [("link", outside / "kept", tarfile.LNKTYPE)]),
        ({}, [("link", outside, tarfile.SYMTYPE), ("link/new", "x", tarfile.SYMTYPE)]),
        ({}, [("pipe", "", tarfile.FIFOTYPE)]),
    ]
    for number, (files, links) in enumerate(cases):
        (folder := tmp_path / str(number)).mkdir()
        with pytest.raises(vbasim.InputError, match="not a sound artifact"):
            archive.unpack(packed(tmp_path / "a", files, links), folder)
    assert {file.name: file.read_text() for file in outside.iterdir()} == {"kept": "mine"}


def test_an_artifact_can_neither_name_a_file_here_nor_run_code_unasked(good, tmp_path):
    mark = tmp_path / "mark"
    (tmp_path / "secret").write_text("x")
    guest = dict.fromkeys(("kernel", "initrd", "image"), "spec.toml")
    guest |= {"firmware": [], "job": [], "occupied": "", "silence_seconds": 0}

    def with_guest(**fields):
        return edited(good, "artifact.json", lambda a: a.update(guests=[guest | fields]))

    plug_in = edited(good, "artifact.json", lambda a: a.update(plug_ins=["p.py"]))
    cases = {
        "not in it": [
            {**good, "spec.toml": f'workload.replay = "{tmp_path}/secret"'.encode()},
            with_guest(image=f"{tmp_path}/secret"),
            with_guest(job=[{"kind": 12, "base64": "L2V0Yy9wYXNzd2Q="}]),
            {name: data for name, data in good.items() if name != "artifact.json"},
        ],
        "--trust": [
            {**plug_in, "p.py": f"open('{mark}', 'w')".encode()},
            {**good, "spec.toml": b'workload.fio = "j"', "j": b"[a]\nsize=$ncpus*4096"},
        ],
        "damaged": [edited(good, "artifact.json", lambda a: a.update(points=[7]))],
        "format 2": [edited(good, "artifact.json", lambda a: a.update(format=2))],
    }
    for cause, archives in cases.items():
        for files in archives:
            with pytest.raises(vbasim.InputError, match=cause):
                vbasim.reproduce(packed(tmp_path / "a", files))
    assert not mark.exists()


@pytest.mark.parametrize("harm", [lambda b: b[:-200], lambda b: b[:-6] + b"\xff" * 6, bytes.upper])
def test_a_damaged_file_is_refused(good, tmp_path, harm):
    file = packed(tmp_path / "a", good)
    file.write_bytes(harm(file.read_bytes()))
    with pytest.raises(vbasim.InputError, match="not a sound artifact"):
        vbasim.reproduce(file)


def test_a_huge_sparse_image_stays_small_and_any_tar_reads_it(tmp_path):
    with (tmp_path / "image").open("wb") as file:
        file.seek(2**36)
        file.write(b"data")
        file.truncate(2**37)
    with archive.created(tmp_path / "a") as writer:
        writer.add_file("x/image", tmp_path / "image")
    (tmp_path / "ours").mkdir()
    archive.unpack(tmp_path / "a", tmp_path / "ours")
    subprocess.run([tool("bsdtar"), "-xf", "a"], cwd=tmp_path, check=True)
    for copy in (tmp_path / "ours/x/image", tmp_path / "x/image"):
        with copy.open("rb") as file:
            assert os.pread(file.fileno(), 6, 2**36 - 1) == b"\0data\0"
        assert (copy.stat().st_size, copy.stat().st_blocks < 1000) == (2**37, True)
