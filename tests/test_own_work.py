# SPDX-License-Identifier: BSD-3-Clause
"""Users' programs as workloads: their calls, their regions, their files and their output."""

import subprocess

import pytest

import vbasim
from support import HOSTS_WITH_SHORT_GEM5, on, shared_run, slow
from vbasim._base import debian
from vbasim._base.places import ROOT
from vbasim._specs.reader import resolve

# Booting further cores takes longer than these programs run.
ONE = {"cpu.cores": 1}
DD = "dd if=workload.dat of=/dev/null bs=4k iflag=direct status=none count="


def shell(script):
    return {**ONE, "workload.program": ["sh", "-c", script]}


@pytest.mark.parametrize("path", ["bypassd", slow("mediated"), slow("moneta"), "sync"])
def test_each_call_takes_as_long_as_the_load_generators(path):
    result = vbasim.run(settings={**ONE, "path": path, "workload.program": DD + "1000"})
    ours = shared_run({"path": path, "workload.rw": "read"})
    assert (result.ios, result.tenants["default"]["reads"]["ios"]) == (1000, 1000)
    allowed = 170 if path in ("bypassd", "mediated") else 150
    assert result.latency_ns["p50"] == pytest.approx(ours.latency_ns["p50"], abs=allowed)
    assert result.elapsed_ns == pytest.approx(1e9 * result.ios / result.iops, rel=1e-5)
    assert result.elapsed_ns > 1000 * result.latency_ns["mean"]


@pytest.mark.parametrize("path", ["bypassd", "sync"])
@pytest.mark.parametrize("host", HOSTS_WITH_SHORT_GEM5)
def test_only_calls_on_the_drive_between_the_marks_count(programs, host, path):
    marked = {"workload.program": "marked 40", "workload.put": programs / "marked"}
    result = vbasim.run(settings=on(host) | ONE | marked | {"path": path, "workload.marks": True})
    own = result.tenants["default"]
    assert [own[name]["ios"] for name in ("reads", "writes", "flushes")] == [3 * 40 + 1, 40, 1]
    assert result.stats["workload.bytes_read"] == (3 * 40 + 1) * 4096
    assert result.stats["workload.threads"] == 2


def test_the_manual_has_the_cost_of_timing_a_call(programs):
    # The program times a loop of reads, alone and under the timer.
    put, path = programs / "marked", {**ONE, "path": "sync"}
    alone = int(vbasim.execute(["marked", "0"], path, put=put).stdout)
    timed = {"workload.program": "marked 0", "workload.put": put, "workload.metrics": r"ns=(\d+)"}
    cost = vbasim.run(settings=path | timed).metrics["ns"] - alone
    assert "adds about 100 ns" in (ROOT / "docs/programs.md").read_text()
    assert cost == pytest.approx(100, abs=25)


@pytest.mark.parametrize("host", HOSTS_WITH_SHORT_GEM5)
def test_lines_and_a_set_up_mark_the_region_exactly(tmp_path, host):
    script = f"{DD}3; printf 'ready, '; echo set; {DD}20; echo took 1,234.5 us >&2; {DD}5"
    marks = {"workload.begin_line": "ready, set", "workload.end_line": "took"}
    setup = {"workload.setup": ["sh", "-c", f"{DD}7; echo took 9 us"]}
    settings = on(host) | shell(script) | marks | setup | {"workload.metrics.us": r"took (\S+) us"}
    result = vbasim.run(settings=settings, out=tmp_path)
    assert (result.ios, result.stats["ssd.user.commands"]) == (20, 20)
    assert result.metrics == {"us": 1234.5}
    assert (tmp_path / "raw/stdout").read_text() == "ready, set\n"


def test_the_calls_of_a_program_that_gives_up_root_are_timed():
    program = f"start-stop-daemon -S -c nobody -p /none -x /bin/dd -- {DD.removeprefix('dd')}30"
    assert vbasim.run(settings={**ONE, "workload.program": program}).ios == 30


def test_what_a_set_up_wrote_is_read_from_the_drive():
    settings = {**ONE, "path": "sync", "workload.program": "md5sum made"}
    result = vbasim.run(settings=settings | {"workload.setup": "sh -c 'seq 100000 > made'"})
    assert result.stats["ssd.bytes_read"] >= result.stats["workload.bytes_read"] == 588_895


@pytest.mark.usefixtures("store")
def test_a_drive_is_populated_once_and_one_odd_output_fails_one_point(tmp_path, capfd):
    settings = ONE | {
        "workload.environment.UNIT": "rate",
        "workload.populate": ["sh", "-c", f"seq 10000 > made # {tmp_path}"],
        "workload.metrics": {"rate": r"rate: (\S+)"},
        "workload.file_size": "1M",
    }
    rates = {"workload.program": [f"sh -c 'head made; echo $UNIT: {n}'" for n in (5, "nan")]}
    table = vbasim.sweep(None, settings, rates, out=tmp_path, progress=False)
    assert list(table["status"]) == ["ok", "failed"]
    assert (table["rate"][0], table["elapsed_ns"][0] > 0) == (5, True)
    assert "rate: 'nan' is not a number" in table["log"][1]
    assert ",elapsed_ns,rate," in (tmp_path / "results.csv").read_text()
    assert capfd.readouterr().err.count("running workload.populate") == 1


def test_a_fault_of_ours_fails_one_point(monkeypatch):
    def broken(config, *rest, **options):
        return {}[config["seed"]]

    monkeypatch.setattr("vbasim._runs.attempt.measure", broken)
    table = vbasim.sweep(None, {"host": "bench"}, {"seed": [1, 2]}, cache=False, progress=False)
    assert [log.splitlines()[-1] for log in table["log"]] == ["KeyError: 1", "KeyError: 2"]


@pytest.mark.parametrize("threads", [4, slow(12)])
def test_busy_threads_get_a_core_each(programs, threads):
    busy = {"workload.program": f"marked 600 {threads}", "workload.put": programs / "marked"}
    result = vbasim.run(settings=busy | {"workload.marks": True})
    # Linux may start two on one core while others are idle, and that too brings a second run.
    assert result.config["cpu.cores"] > threads
    # Each thread's first read sets its queue up. A wait for another thread's core would take 3 ms.
    latencies = result.samples()["latency_ns"]
    assert (latencies > 20_000).sum() <= threads
    assert latencies.max() < 1_000_000
    assert not any(note.startswith("crowded") for note in result.notes)


def test_threads_that_share_a_core_are_noted(programs):
    busy = {"workload.program": "marked 600 4", "workload.put": programs / "marked"}
    result = vbasim.run(settings=ONE | busy | {"workload.marks": True})
    assert any(note.startswith("crowded: threads shared a core") for note in result.notes)


@pytest.mark.usefixtures("store")
def test_a_program_with_its_libraries_and_its_data(tmp_path):
    def fill(rows):
        series = f"insert into t select * from generate_series(1, {rows})"
        script = f"create table if not exists t(x); {series}"
        subprocess.run(["sqlite3", tmp_path / "my data/a b.db", script], check=True)

    (tmp_path / "my data").mkdir()
    (tmp_path / "sqlite3").symlink_to(debian.file("/usr/bin/sqlite3"))
    fill(5000)
    (tmp_path / "spec.toml").write_text("""
        workload.program = ["sqlite3", "a b.db", "select sum(x) || ' $(id) `id` *' from t"]
        workload.put = ["sqlite3"]
        workload.data = "my data"
        cpu.cores = 1
        vary.iommu.translation_latency = [0, 10us]
    """)
    table = vbasim.sweep(tmp_path / "spec.toml", out=tmp_path / "out")
    point = next(tmp_path.glob("out/points/*"))
    assert (point / "raw/stdout").read_text() == "12502500 $(id) `id` *\n"
    rise = table["elapsed_ns"][1] - table["elapsed_ns"][0]
    assert rise == pytest.approx(10_000 * vbasim.load(point).stats["shim.commands"], rel=0.05)

    fill(5000)
    again = vbasim.sweep(tmp_path / "spec.toml")
    assert (again["elapsed_ns"] > table["elapsed_ns"]).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"workload.program": "true"}, "did not use the drive"),
        ({"workload.program": "ls absent"}, "absent"),
        ({"workload.program": "absent"}, "cannot run absent"),
        ({"workload.program": "sh -c 'kill $$'"}, "status 143"),
        ({"workload.setup": "ls absent"}, "(?s)absent.*workload.setup failed"),
        ({"workload.begin_line": "go"}, "no line with workload.begin_line"),
        ({"workload.end_line": "stop"}, "no line with workload.end_line"),
        ({"workload.marks": True}, "did not call vba_region_begin"),
        ({"workload.program": "marked 1"}, "set workload.marks=true"),
    ],
)
def test_a_program_that_shows_nothing_fails(programs, settings, message):
    usual = {**ONE, "workload.program": DD + "1", "workload.put": programs / "marked"}
    with pytest.raises(vbasim.RunError, match=message):
        vbasim.run(settings=usual | settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"workload.metrics": "rate"}, "is not NAME=TEXT"),
        ({"workload.metrics.rate": r"\d+"}, "must have one group"),
        ({"workload.metrics.rate": "("}, "not a regular expression"),
        ({"workload.metrics.iops": "(.)"}, "has a column iops already"),
        ({"workload.metrics": "=2+2=(.)"}, "must be a letter"),
        ({"workload.environment": "LD_PRELOAD=a"}, "sets LD_PRELOAD itself"),
        ({"workload.packages": "--setup-hook=id"}, "not the name of a Debian package"),
        ({"workload.begin_line": "a\nb"}, "must be one line"),
        ({"workload.begin_line": "a", "workload.marks": True}, "cannot go with workload.marks"),
    ],
)
def test_bad_keys_of_a_program_are_refused(settings, message):
    with pytest.raises(vbasim.InputError, match=message):
        resolve(None, {"workload.program": "true"} | settings).single()


def test_a_programs_time_leaves_out_its_end(host):
    program = {**on(host), **ONE, "workload.program": "head -c 100 workload.dat"}
    direct, kernel = (vbasim.run(settings=program | {"path": p}) for p in ("bypassd", "sync"))
    assert direct.stats["shim.direct"] == 1
    # A tick of the timer is 10 ms.
    assert 0 < direct.elapsed_ns - kernel.elapsed_ns < 3_000_000
