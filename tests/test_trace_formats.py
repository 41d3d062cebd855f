# SPDX-License-Identifier: BSD-3-Clause
"""Each format of trace, as its source has it and as people save it."""

import random
import struct
import subprocess
import tracemalloc

import numpy as np
import pytest

import vbasim
from trace_samples import BLKPARSE, IOLOG, saved
from vbasim._base.build import tool
from vbasim._machine.traces import layout, ordered
from vbasim._machine.traces.request import AFTER_FLUSH, Action
from vbasim._specs.reader import resolve

READ, WRITE, FUA_WRITE, TRIM, FLUSH, _, DATASYNC = Action


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("vbasim._base.files.cache_directory", lambda: tmp_path / "cache")


def requests(path):
    """Return the microseconds, target, action, offset and length of each."""
    trace = ordered.read(path)
    names = list(trace.spans)
    rows = (row for part in trace.parts() for row in part.tolist())
    return [(ns / 1000, names[to], action, at, size) for ns, _, at, size, to, action in rows]


def test_blkparse_gives_each_queued_request_once(tmp_path):
    assert requests(saved(tmp_path, BLKPARSE)) == [
        (0, "8,0", READ, 1000002056 * 512, 4096),
        (10000, "8,0", WRITE, 1000002048 * 512, 8192),
        (10001, "8,0", FLUSH, 0, 0),
        (20000, "8,16", FUA_WRITE + AFTER_FLUSH, 24 * 512, 4096),
        (29999, "8,0", TRIM, 4096 * 512, 2**20),
        (40000, "8,0", READ, 1000002176 * 512, 2**17),
    ]
    issued = "".join(line for line in BLKPARSE.splitlines(keepends=True) if " Q " not in line)
    assert requests(saved(tmp_path, issued)) == [(0, "8,0", READ, 1000002056 * 512, 4096)]


@pytest.mark.parametrize("order", "<>")
def test_blktraces_files_are_read_as_debians_blkparse_reads_them(tmp_path, order):
    # The record and its codes are those of linux/blktrace_api.h.
    read, write, flush, sync, notify, ahead, meta, discard, fua = (
        1 << bit for bit in (16, 17, 18, 19, 26, 27, 28, 29, 31)
    )
    queue, get, issue, complete, insert, message = 1, 4, 7, 8, 12, 2
    made = [
        (read, 2**33, 4096, READ),
        (read | ahead | meta, 8, 2**17, READ),
        (write | sync | fua, 16, 512, FUA_WRITE),
        (write | flush | sync, 0, 0, FLUSH),
        (write | flush | fua, 24, 8192, FUA_WRITE + AFTER_FLUSH),
        (write | discard, 4096, 2**20, TRIM),
    ]
    files = [[], [], []]

    def add(core, when, sector, size, flags, text=b""):
        fields = len(files[core]) + 1, when, sector, size, flags, 4162, 259 << 20 | 1, core
        files[core].append(
            struct.pack(f"{order}IIQQIIIII2xH", 0x65617407, *fields, len(text)) + text
        )

    for second, (kind, sector, size, _) in enumerate(made):
        core = 1 + second % 2
        for step, event in enumerate((queue, get, insert, issue, complete)):
            add(core, second * 10**9 + step * 1000, sector, size, kind | event)
        add(core, second * 10**9 + 9000, 0, 0, notify | message, b"a note")
    for core, records in enumerate(files):
        (tmp_path / f"a [b].blktrace.{core}").write_bytes(b"".join(records))
    with (tmp_path / "text").open("w") as text:
        subprocess.run([tool("blkparse"), "a [b]"], cwd=tmp_path, stdout=text, check=True)

    wanted = [(i * 10**6, "259,1", kind, at * 512, n) for i, (_, at, n, kind) in enumerate(made)]
    assert requests(tmp_path / "text") == requests(tmp_path / "a [b].blktrace.0") == wanted

    (tmp_path / "a [b].blktrace.2").write_bytes(b"".join(files[2])[:-20])
    with pytest.raises(vbasim.InputError, match=r"blktrace\.2 is damaged or cut short"):
        requests(tmp_path / "a [b].blktrace.0")


def test_an_iolog_as_people_save_it(tmp_path):
    assert requests(saved(tmp_path, IOLOG)) == [
        (0, "/data/my file", READ, 8192, 4096),
        (10000, "/data/my file", WRITE, 4096, 8192),
        (10000, "/data/my file", DATASYNC, 0, 0),
    ]


# Each has a write of 4 KiB at 1 MiB, and two seconds later a read of 8 KiB at 0.
TABLES = {
    "msr": (
        "Timestamp,Hostname,DiskNumber,Type,Offset,Size,ResponseTime",
        "128166372003061629,web,0,Write,1048576,4096,1331",
        "128166372023061629,web,0,Read,0,8192,58",
    ),
    "alibaba": (
        "device_id,opcode,offset,length,timestamp",
        "7,W,1048576,4096,1577808000000626",
        "7,R,0,8192,1577808002000626",
    ),
    "tencent": (
        "Timestamp,Offset,Size,IOType,VolumeID",
        "1538323200,2048,8,1,1063",
        "1538323202,0,16,0,1063",
    ),
    "spc": ("ASU,LBA,Size,Opcode,Timestamp", "1,2048,4096,w,0.551706", "1,0,8192,R,2.551706"),
    "mqsim": ("time device address size type", "4851300 3 2048 8 0", "2004851300 3 0 16 1"),
}
SAVINGS = {
    "as published": lambda heading, rows, _: rows,
    "with a heading": lambda heading, rows, _: [heading, *rows],
    "with a title": lambda heading, rows, _: ["My trace", "", heading, *rows],
    "with blank rows": lambda heading, rows, by: ["# mine", rows[0], "", by * 4, rows[1], ""],
    "with spaces": lambda heading, rows, by: [f" {row.replace(by, by + ' ')} " for row in rows],
    "with empty columns": lambda heading, rows, by: [row + by * 2 for row in rows],
    "with tabs": lambda heading, rows, by: [row.replace(by, "\t") for row in (heading, *rows)],
    "quoted": lambda heading, rows, by: ['"' + row.replace(by, '","') + '"' for row in rows],
    "in Europe": lambda heading, rows, by: [
        "sep=;",
        *(row.replace(by, ";").replace(".", ",") for row in (heading, *rows)),
    ],
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", TABLES)
def test_a_table_as_people_save_it(tmp_path, name, saving):
    heading, *rows = TABLES[name]
    text = "\n".join(SAVINGS[saving](heading, rows, "," if "," in heading else " "))
    assert [(us, *rest) for us, _, *rest in requests(saved(tmp_path, text))] == [
        (0, WRITE, 2**20, 4096),
        (2 * 10**6, READ, 0, 8192),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no reads or writes"),
        ("fio version 2 iolog\nf add\n", "has no reads or writes"),
        ("fio version 1 iolog\n", "line 1 names a version"),
        ("fio version 2 iolog\nf read 0\n", "line 2 is not FILE ACTION"),
        ("fio version 2 iolog\nf read -1 4k\n", "line 2 has '-1' for a number"),
        ("fio version 3 iolog\nf read 0 4k\n", "line 2 does not begin with a time"),
        ("fio version 2 iolog\nf read 0 1000\n", "line 2 must be whole blocks"),
        (
            "fio version 2 iolog\nf read 0 4k\nf read 3M 4k",
            "file_size=4MiB or more, or workload.wrap",
        ),
        (
            "fio version 3 iolog\n0 f read 0 4k\n9000000000000 f read 0 4k",
            "line 3 is more than 30 days",
        ),
        ("8,0 0 1 0.5 1 Q R 12 +", r"line 1 has no SECTOR \+ COUNT"),
        ("8,0 Q R 12 + 8", "line 1 is not an event"),
        ("1.28166E+17,web,0,Read,0,4096,1", "line 1 .* a spreadsheet has rounded it"),
        ("7,R,0,4096,5\n7,X,0,4096,6", "line 2 is not Alibaba's device, action"),
        ("7,R,0,4096,5\n7,R,0,40", "line 2 is not Alibaba's"),
        ("7,R,0,4096,5\nlost", "line 2 is not Alibaba's"),
        ("7,R,-512,4096,5", "line 1 has an offset or a length that no drive"),
        ("device,opcode,length,offset,time\n7,R,4096,0,5", "line 1 does not name Alibaba's"),
        ("#REF!,web,0,Read,0,4096,1\n5,web,0,Read,0,4096,1", "line 1 .* '#REF!' is not a whole"),
        ("1,0,512,r,\n1,0,512,r,1.5", r"in a known format .* it begins \['1,0,512,r,'"),
        ("1,0,512,r,nan", "line 1 is not SPC's"),
        pytest.param("x" * 70_000, "line 1 is too long", id="long"),
    ],
)
def test_a_bad_trace_is_refused_by_its_line(tmp_path, text, message):
    settings = {"workload.file_size": "1M", "workload.paced": True}
    with pytest.raises(vbasim.InputError, match=message):
        resolve(None, settings | {"workload.replay": saved(tmp_path, text)}).single()


def test_too_large_a_trace_is_refused_unread(tmp_path):
    with (tmp_path / "trace").open("w") as file:
        file.truncate(2**34 + 1)
    with pytest.raises(vbasim.InputError, match="over the limit of 16GiB"):
        ordered.read(tmp_path / "trace")


def test_any_order_comes_out_sorted_in_memory_that_does_not_grow(tmp_path, monkeypatch):
    monkeypatch.setattr(ordered, "_PART", 1000)
    monkeypatch.setattr(ordered, "_MOST_TARGETS", 10)
    monkeypatch.setattr(ordered, "_MERGED", 8)
    draws, peaks = random.Random(1), []
    for count in (2_000, 12_000):
        times = [draws.randrange(count // 2) for _ in range(count)]
        path = tmp_path / str(count)
        path.write_text("".join(f"0,R,{512 * i},512,{us}\n" for i, us in enumerate(times)))
        tracemalloc.start()
        listed = layout.of(ordered.read(path), layout.Shape(2**26, 1, 512, False, 0.5)).listed
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        found = np.fromfile(listed, "<u8,<u4,<u4").tolist()
        wanted = sorted((500 * (us - min(times)), i) for i, us in enumerate(times))
        assert [row[:2] for row in found] == wanted
    assert peaks[1] < 1.2 * peaks[0]


def test_devices_lie_side_by_side_and_wrap_only_when_told(tmp_path):
    rows = ["a,R,409600,4096,0", "b,W,8192,8192,1", "a,R,413696,4096,2", "b,R,1044480,16384,3"]
    trace = ordered.read(saved(tmp_path, "\n".join(rows)))

    def offsets(size, *, wraps):
        listed = layout.of(trace, layout.Shape(size, 1, 512, wraps, 1)).listed
        return [512 * sector for _, sector, _ in np.fromfile(listed, "<u8,<u4,<u4").tolist()]

    assert offsets(2**21, wraps=False) == offsets(2**21, wraps=True) == [0, 8192, 4096, 1044480]
    # The last would cross the end.
    assert offsets(2**20, wraps=True)[3] == 2**20 - 16384
    assert offsets(1000 * 1024, wraps=True)[3] == 1044480 % 1024000
