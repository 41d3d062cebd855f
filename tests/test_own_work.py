# SPDX-License-Identifier: BSD-3-Clause
"""Users' programs, data, job files and traces as workloads."""

import struct
import subprocess

import pytest

import vbasim
from support import GEM5, on
from vbasim._base.build import tool
from vbasim._machine.workloads import traces

BLKPARSE = """\
  8,0    1        1     0.000000000  4162  A   R 2056 + 8 <- (8,1) 8
  8,0    1        2     0.000001000  4162  Q   R 1000002056 + 8 [my program]
  8,0    1        3     0.000002000  4162  D   R 1000002056 + 8 [my program]
  8,0    1        0     0.000003000     0  m   N cfq4162 insert_request
  8,0    0        4     0.010001000  4162  Q  WS 1000002048 + 16 [my program]
  8,0    0        5     0.010002000   312  Q FWS [jbd2/sda1-8]
  8,16   0        6     0.020001000   312  Q FWFS 24 + 8 [jbd2/sda1-8]
  8,0    0        7     0.030000000  4162  Q  DS 4096 + 2048 [fstrim]
  8,0    0        8     0.040001000  4162  Q  RA 1000002176 + 256 [my program]
CPU0 (8,0):
 Reads Queued:           2,      132KiB  Writes Queued:           2,       12KiB
"""
IOLOG = """\
fio version 2 iolog
# Edited by hand.
/data/my file add
/data/my file open
/data/my file read 8192 4k
/data/my file wait 10000 0
/data/my file  write 4KiB 8192  # and then
/data/my file datasync 0 0
/data/my file close
"""
SMALL = {"workload.file_size": "1M"}


def saved(folder, text):
    (folder / "a trace.txt").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return folder / "a trace.txt"


def test_blkparse_gives_each_queued_request_once(tmp_path):
    assert [request[1:] for request in traces.read(saved(tmp_path, BLKPARSE))] == [
        (1, "8,0", "read", 1000002056 * 512, 4096),
        (10001, "8,0", "write", 1000002048 * 512, 8192),
        (10002, "8,0", "datasync", 0, 0),
        (20001, "8,16", "datasync", 0, 0),
        (20001, "8,16", "write", 24 * 512, 4096),
        (30000, "8,0", "trim", 4096 * 512, 2**20),
        (40001, "8,0", "read", 1000002176 * 512, 2**17),
    ]
    issued = "".join(line for line in BLKPARSE.splitlines(keepends=True) if " Q " not in line)
    assert [request.microseconds for request in traces.read(saved(tmp_path, issued))] == [2]


def test_what_debians_blkparse_prints_is_read(tmp_path):
    # The record and its codes are those of linux/blktrace_api.h.
    read, write, flush, sync, ahead, meta, discard, fua = (
        1 << bit for bit in (16, 17, 18, 19, 27, 28, 29, 31)
    )
    queue, get, issue, complete, insert = 1, 4, 7, 8, 12
    requests = [
        (read, 2**33, 4096, ["read"]),
        (read | ahead | meta, 8, 2**17, ["read"]),
        (write | sync | fua, 16, 512, ["write"]),
        (write | flush | sync, 0, 0, ["datasync"]),
        (write | flush | fua, 24, 8192, ["datasync", "write"]),
        (write | discard, 4096, 2**20, ["trim"]),
    ]
    records, wanted = [], []
    for second, (kind, sector, size, actions) in enumerate(requests):
        for step, event in enumerate((queue, get, insert, issue, complete)):
            when = second * 10**9 + step * 1000
            fields = len(records) + 1, when, sector, size, kind | event, 4162, 259 << 20 | 1
            records.append(struct.pack("=IIQQIIII8x", 0x65617407, *fields))
        for action in actions:
            extent = (0, 0) if action == "datasync" else (sector * 512, size)
            wanted.append((second * 10**6, "259,1", action, *extent))
    (tmp_path / "drive.blktrace.0").write_bytes(b"".join(records))
    with (tmp_path / "text").open("w") as text:
        subprocess.run([tool("blkparse"), "drive"], cwd=tmp_path, stdout=text, check=True)
    assert [request[1:] for request in traces.read(tmp_path / "text")] == wanted


def test_an_iolog_as_people_save_it(tmp_path):
    assert [request[1:] for request in traces.read(saved(tmp_path, IOLOG))] == [
        (0, "/data/my file", "read", 8192, 4096),
        (10000, "/data/my file", "write", 4096, 8192),
        (10000, "/data/my file", "datasync", 0, 0),
    ]


@pytest.mark.parametrize("path", ["bypassd", "moneta", "sync"])
def test_a_replay_reaches_the_drive(tmp_path, path):
    trace = {"workload.replay": saved(tmp_path, BLKPARSE), "path": path}
    result = vbasim.run(settings=SMALL | trace)
    assert result.ios == 4
    assert 0 <= result.stats["ssd.bytes_read"] - (4096 + 2**17) < 2**16
    assert result.stats["shim.direct.writes"] == (0 if path == "sync" else 2)
    assert any(note.startswith("trims: the trace's 1 ") for note in result.notes)


@pytest.mark.parametrize("path", ["bypassd", "moneta", "mediated", "sync"])
@pytest.mark.parametrize("action", ["read", "write"])
def test_a_replay_of_two_requests_has_no_start_up_in_it(tmp_path, path, action):
    trace = f"fio version 3 iolog\n0 /f {action} 0 4096\n0 /f {action} 4096 4096\n"
    paced = {"path": path, "workload.replay": saved(tmp_path, trace), "workload.paced": True}
    two = vbasim.run(settings=paced)
    steady = vbasim.run(settings={"path": path, "workload.rw": action, "workload.ios": 100})
    assert two.latency_ns["p999"] == pytest.approx(steady.latency_ns["mean"], rel=0.04)
    assert two.iops == pytest.approx(steady.iops, rel=0.04)


@pytest.mark.gem5
def test_a_replay_on_gem5(tmp_path):
    result = vbasim.run(settings=GEM5 | SMALL | {"workload.replay": saved(tmp_path, IOLOG)})
    assert (result.ios, result.stats["shim.direct"], result.stats["shim.flushes"]) == (2, 2, 1)


def test_a_paced_replay_takes_the_traces_time(tmp_path):
    trace = SMALL | {"workload.replay": saved(tmp_path, BLKPARSE)}
    hurried, paced = (vbasim.run(settings=trace | {"workload.paced": p}) for p in (False, True))
    assert paced.ios / paced.iops == pytest.approx(0.040, abs=0.003)
    assert hurried.ios / hurried.iops < 0.003


def test_what_fio_recorded_replays_with_its_latency(tmp_path):
    job = "--name=a --filename=workload.dat --rw=randrw --direct=1 --number_ios=200 --size=1m"
    script = f"fio {job} --write_iolog=/tmp/log --output=/dev/null; cat /tmp/log"
    log = saved(tmp_path, vbasim.execute(["sh", "-c", script], SMALL).stdout.decode())
    replayed = vbasim.run(settings=SMALL | {"workload.replay": log})
    generated = vbasim.run(settings=SMALL | {"workload.rw": "randrw"})
    assert replayed.ios == replayed.stats["shim.direct"] == 200
    assert replayed.breakdown_ns["media"] == generated.breakdown_ns["media"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no reads or writes"),
        ("fio version 1 iolog\n", "line 1 names a version"),
        ("fio version 2 iolog\nf read 0\n", "line 2 is not FILE ACTION"),
        ("fio version 2 iolog\nf read -1 4k\n", "line 2 has '-1' for a number"),
        ("fio version 3 iolog\nf read 0 4k\n", "line 2 does not begin with a time"),
        ("fio version 2 iolog\nf read 0 1000\n", "line 2 must be whole blocks"),
        ("fio version 2 iolog\nf read 0 4k\nf read 3M 4k", "needs workload.file_size=4MiB"),
        ("8,0 0 1 0.5 1 Q R 12 +", r"line 1 has no SECTOR \+ COUNT"),
        ("8,0 Q R 12 + 8", "line 1 is not an event"),
    ],
)
def test_a_bad_trace_is_refused_by_its_line(tmp_path, text, message):
    with pytest.raises(vbasim.InputError, match=message):
        vbasim.run(settings=SMALL | {"workload.replay": saved(tmp_path, text)})


def test_a_job_files_kib_are_1024_bytes(tmp_path):
    job = saved(tmp_path, "; mine\n[a]\nfilename=workload.dat\nbs=4KiB # a page\nsize=1 MiB\n")
    result = vbasim.run(settings=SMALL | {"workload.fio": job})
    assert (result.ios, result.stats["shim.commands"]) == (256, 256)
    assert any(note.startswith("units:") for note in result.notes)


@pytest.mark.usefixtures("store")
def test_a_program_with_its_libraries_and_its_data(tmp_path):
    def fill(rows):
        series = f"insert into t select * from generate_series(1, {rows})"
        script = f"create table if not exists t(x); {series}"
        subprocess.run(["sqlite3", tmp_path / "my data/a b.db", script], check=True)

    (tmp_path / "my data").mkdir()
    fill(5000)
    (tmp_path / "spec.toml").write_text("""
        workload.program = ["sqlite3", "a b.db", "select sum(x) || ' $(id) `id` *' from t"]
        workload.put = ["/usr/bin/sqlite3"]
        workload.data = "my data"
        vary.iommu.translation_latency = [0, 10us]
    """)
    table = vbasim.sweep(tmp_path / "spec.toml", out=tmp_path / "out")
    point = next(tmp_path.glob("out/points/*"))
    assert (point / "raw/stdout").read_text() == "12502500 $(id) `id` *\n"
    rise = table["latency_mean_ns"][1] - table["latency_mean_ns"][0]
    assert rise == pytest.approx(10_000 * vbasim.load(point).stats["shim.commands"], rel=0.05)

    fill(5000)
    again = vbasim.sweep(tmp_path / "spec.toml")
    assert (again["latency_mean_ns"] > table["latency_mean_ns"]).all()


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("true", "did not use the drive"),
        ("ls absent", "absent"),
        ("absent", "cannot run absent"),
        ("sh -c 'kill $$'", "status 143"),
    ],
)
def test_a_program_that_shows_nothing_fails(program, message):
    with pytest.raises(vbasim.RunError, match=message):
        vbasim.run(settings={"workload.program": program})


def test_a_programs_time_leaves_out_its_end(host):
    program = {**on(host), "workload.program": "head -c 100 workload.dat"}
    direct, kernel = (vbasim.run(settings=program | {"path": p}) for p in ("bypassd", "sync"))
    assert direct.stats["shim.direct"] == 1
    # A tick of the timer is 10 ms.
    assert 0 < direct.latency_ns["mean"] - kernel.latency_ns["mean"] < 3_000_000
