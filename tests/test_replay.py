# SPDX-License-Identifier: BSD-3-Clause
"""A trace's requests reach the drive as the trace has them."""

import pytest

import vbasim
from support import HOSTS_WITH_SHORT_GEM5, on, shared_run, slow
from trace_samples import BLKPARSE, IOLOG, saved

SMALL = {"workload.file_size": "1M"}
DURABLE = """\
259,0 0 1 0.000000000 42 Q  WS 2048 + 8 [app]
259,0 0 2 0.000100000 42 Q FWFS 4096 + 8 [app]
259,0 0 3 0.000200000 42 Q WFS 6144 + 8 [app]
259,0 0 4 0.000300000 42 Q FWS [app]
259,0 0 5 0.000400000 42 Q  DS 8192 + 64 [app]
259,0 0 6 0.000500000 42 Q  RA 16384 + 8 [app]
"""


def replay(folder, text, settings=None, **options):
    paced = {"workload.replay": saved(folder, text), "workload.paced": True}
    return vbasim.run(settings=paced | (settings or {}), **options)


def reads(times_us):
    lines = (f"{us} /dev/sdx read {i * 3823 % 4096 * 4096} 4096\n" for i, us in enumerate(times_us))
    return "fio version 3 iolog\n" + "".join(lines)


def span_us(result):
    return result.ios / result.iops * 1e6


@pytest.mark.parametrize("path", ["bypassd", slow("moneta"), "sync"])
def test_requests_that_come_faster_than_they_end_overlap(tmp_path, path):
    # Threads share a channel of Moneta-D's, and would pay to move its locks from core to core.
    free = {"qemu.line_transfer": 0} if path == "moneta" else {}
    result = replay(tmp_path, reads(range(0, 400, 2)), {"path": path, **free})
    mean = result.latency_ns["mean"]
    assert span_us(result) == pytest.approx(398 + mean / 1000, abs=1)
    assert mean == pytest.approx(shared_run({"path": path}).latency_ns["mean"], rel=0.1)
    assert result.iops * mean / 1e9 > 2
    assert result.notes == []


def test_one_thread_is_a_queue_and_its_wait_is_in_the_latency(tmp_path):
    result = replay(tmp_path, reads(range(0, 400, 2)), {"workload.concurrency": 1})
    # Request i starts after i turns, and arrived after 2i µs.
    turn_us = span_us(result) / 200
    waited = 1000 * (turn_us - 2) * 199 / 2
    assert result.breakdown_ns["queue"] == pytest.approx(waited, rel=0.01)
    assert result.latency_ns["mean"] == pytest.approx(waited + 1000 * turn_us, rel=0.01)
    assert [note.partition(":")[0] for note in result.notes] == ["late", "overloaded"]


def test_too_few_threads_become_more(tmp_path):
    # One unit serves them all, which no guess from the gaps between them foresees.
    slowly = {"media.units": 1, "media.read_latency": "5us", "media.stripe": 512, "cpu.cores": 4}
    result = replay(tmp_path, reads([0, 30, 60, 1000]), slowly)
    assert result.config["workload.concurrency"] == 4
    assert result.stats["workload.late_requests"] == 0


def test_times_are_sorted_and_scaled_and_do_not_drift(tmp_path):
    times = [*range(0, 60_000, 200), *range(100, 60_000, 200)]
    result = replay(tmp_path, reads(times), {"workload.time_scale": 0.5})
    assert span_us(result) == pytest.approx(59_900 / 2 + 5, abs=0.5)
    assert result.latency_ns["p99"] < 5300


def test_an_unpaced_replay_is_a_closed_loop(tmp_path):
    result = replay(tmp_path, reads(range(0, 600_000, 1000)), {"workload.paced": False})
    assert result.iops == pytest.approx(shared_run({}).iops, rel=0.04)
    assert "queue" not in result.breakdown_ns
    with pytest.raises(vbasim.InputError, match=r"time_scale=2: needs workload\.paced"):
        replay(tmp_path, reads([0]), {"workload.paced": False, "workload.time_scale": 2})


@pytest.mark.parametrize("path", ["bypassd", "sync"])
@pytest.mark.parametrize("host", HOSTS_WITH_SHORT_GEM5)
def test_fua_flushes_and_trims_reach_the_drive_and_are_timed(tmp_path, host, path):
    cached = {**on(host), "path": path, "ssd.write_cache": True, "workload.file_size": "8M"}
    result = replay(tmp_path, DURABLE, cached)
    stats, own = result.stats, result.tenants["default"]
    assert (stats["ssd.fua_writes"], stats["ssd.flushes"], stats["ssd.bytes_zeroed"]) == (
        2,
        2,
        2**15,
    )
    assert stats["ssd.commands"] == 7
    counts = [own[name]["ios"] for name in ("reads", "writes", "fua_writes", "flushes", "trims")]
    assert counts == [1, 3, 2, 2, 1]
    # One of the two waits for a flush first.
    fua, flush = own["fua_writes"]["latency_ns"], own["flushes"]["latency_ns"]["mean"]
    assert fua["p999"] > fua["p50"] + flush / 2
    assert own["trims"]["latency_ns"]["mean"] > 1000


@pytest.mark.parametrize("path", ["moneta", "sync"])
def test_a_trace_of_two_devices_with_a_far_trim_fits_a_small_file(tmp_path, path):
    result = replay(tmp_path, BLKPARSE, SMALL | {"path": path})
    assert result.ios == 4
    assert span_us(result) == pytest.approx(40_000, abs=100)
    assert 0 <= result.stats["ssd.bytes_read"] - (4096 + 2**17) < 2**16
    assert result.stats["shim.direct.writes"] == (0 if path == "sync" else 2)
    assert result.stats["ssd.bytes_zeroed"] == 2**20


def test_an_iologs_sync_is_the_files(tmp_path, host):
    result = replay(tmp_path, IOLOG, on(host) | SMALL | {"workload.paced": False})
    assert (result.ios, result.stats["shim.direct"], result.stats["shim.flushes"]) == (2, 2, 1)


def test_a_trace_wraps_when_told(tmp_path):
    text = f"fio version 3 iolog\n0 d read 4096 4096\n100 d read {400 * 2**30} 4096\n"
    result = replay(tmp_path, text, SMALL | {"workload.wrap": True}, out=tmp_path / "o", trace=True)
    assert (result.ios, result.notes[0][:18]) == (2, "wrapped: 1 request")
    assert (tmp_path / "o/trace.json").read_text().count('"offset"') == 2


def test_samples_that_the_guest_has_no_room_for_go_to_the_host(tmp_path, monkeypatch):
    text = reads(range(0, 6000, 10))
    whole = replay(tmp_path, text)
    monkeypatch.setattr("vbasim._machine.workloads.sample_stream.background_room", lambda *_: 7)
    streamed = replay(tmp_path, text)
    assert streamed.ios == whole.ios == 600
    assert streamed.latency_ns["mean"] == pytest.approx(whole.latency_ns["mean"], rel=0.005)


@pytest.mark.parametrize("path", ["bypassd", "moneta", "mediated", "sync"])
@pytest.mark.parametrize("action", ["read", "write"])
def test_a_replay_of_two_requests_has_no_start_up_in_it(tmp_path, path, action):
    trace = f"fio version 3 iolog\n0 /f {action} 0 4096\n0 /f {action} 4096 4096\n"
    in_turn = {"path": path, "workload.replay": saved(tmp_path, trace), "workload.paced": False}
    two = vbasim.run(settings=in_turn)
    steady = vbasim.run(settings={"path": path, "workload.rw": action, "workload.ios": 100})
    assert two.latency_ns["p999"] == pytest.approx(steady.latency_ns["mean"], rel=0.04)
    assert two.iops == pytest.approx(steady.iops, rel=0.04)


def test_what_fio_recorded_replays_with_its_latency(tmp_path):
    job = "--name=a --filename=workload.dat --rw=randrw --direct=1 --number_ios=200 --size=1m"
    script = f"fio {job} --write_iolog=/tmp/log --output=/dev/null; cat /tmp/log"
    log = saved(tmp_path, vbasim.execute(["sh", "-c", script], SMALL).stdout.decode())
    replayed = vbasim.run(settings=SMALL | {"workload.replay": log})
    generated = vbasim.run(settings=SMALL | {"workload.rw": "randrw"})
    assert replayed.ios == replayed.stats["shim.direct"] == 200
    assert replayed.breakdown_ns["media"] == generated.breakdown_ns["media"]
