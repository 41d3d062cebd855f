# SPDX-License-Identifier: BSD-3-Clause
"""Media from a shared library, with the one of examples/queue.c."""

import subprocess

import pytest

import vbasim
from support import SMALL, cli, debugfs, in_guest
from vbasim._base.build import tool
from vbasim._config.config import Config
from vbasim._machine.loaded_media import opened
from vbasim._machine.occupied import of_images

FEW = {"workload.ios": 50, "workload.warmup_ios": 5}
BENCH = {"host": "bench", **FEW}


@pytest.fixture
def queue(programs, tmp_path):
    config = tmp_path / "a drive's, time.cfg"
    config.write_text("7000")
    return {"ssd.media_library": str(programs / "libqueue.so"), "ssd.config": str(config)}


@pytest.mark.parametrize("host", ["bench", "qemu"])
def test_the_library_gives_the_time_the_shape_and_its_counts(queue, host, design):
    result = vbasim.run(settings={**queue, **FEW, **design, "host": host})
    assert result.breakdown_ns["media"] == 7000
    assert (result.config["ssd.capacity"], result.config["ssd.block_size"]) == (8 * 2**30, 4096)
    assert result.stats["queue.reads"] == result.stats["media.reads"] == 50
    assert "queue: only an example" in result.notes


def test_flushes_and_trims_reach_it(queue, programs, design, tmp_path):
    script = "dd if=/dev/urandom of=workload.dat bs=4k count=9 conv=notrunc,fsync 2>&1; fstrim ."
    stats = in_guest(
        programs, script, {**queue, **SMALL, **design}, save_image=tmp_path / "i"
    ).stats
    assert stats["queue.writes"] >= 9
    assert stats["queue.flushes"] >= stats["ssd.flushes"] > stats["shim.flushes"] - 1 >= 0
    assert stats["queue.trims"] > 0


def test_what_a_program_populates_counts_as_written(queue, tmp_path):
    def occupied(name, **more):
        program = {"workload.program": "dd if=workload.dat of=/dev/null count=8", "path": "sync"}
        vbasim.run(settings={**queue, **SMALL, **program, **more}, out=tmp_path / name)
        return sum(map(int, (tmp_path / name / "raw/occupied").read_text().split()[1::2]))

    fill = {"workload.populate": "dd if=/dev/urandom of=new bs=1M count=2"}
    assert occupied("filled", **fill) - occupied("plain") == 2 * 2**20


@pytest.mark.parametrize("layout", [["-b", "1024"], ["-b", "4096"], ["-b4096", "-Obigalloc"]])
def test_the_blocks_that_ext4_uses_count_as_written(queue, tmp_path, layout):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/a").write_bytes(b"a" * 300_000)
    disk = tmp_path / "disk.img"
    command = [tool("mke2fs"), "-qt", "ext4", *layout, "-d", tmp_path / "files", disk, "64M"]
    subprocess.run(command, capture_output=True, check=True)
    (tenant,) = opened(Config({**queue, "ssd.image": str(disk)})).tenants
    ranges = [[*map(int, line.split())] for line in of_images({tenant: disk}).splitlines()]

    header = dict(
        line.partition(":")[::2] for line in debugfs(disk, "stats -h").decode().split("\n")
    )
    size, free = int(header["Block size"]), int(header["Free blocks"])
    assert sum(length for _, length in ranges) == 64 * 2**20 - free * size
    blocks = list(map(int, debugfs(disk, "blocks a").split()))
    assert len(blocks) * size >= 300_000
    for block in blocks:
        assert any(start <= block * size < start + length for start, length in ranges)


def test_a_changed_config_is_not_taken_for_the_old_one(queue, tmp_path):
    vbasim.run(settings={**queue, **BENCH}, out=tmp_path / "out")
    with open(queue["ssd.config"], "w") as file:
        file.write("9000")
    with pytest.raises(vbasim.InputError, match="holds other results"):
        vbasim.run(settings={**queue, **BENCH}, out=tmp_path / "out")
    assert vbasim.run(settings={**queue, **BENCH}).breakdown_ns["media"] == 9000


def test_one_sweep_compares_it_with_the_built_in_media(queue):
    vary = {"ssd.media_library": ["", queue["ssd.media_library"]]}
    settings = {**BENCH, "ssd.config": queue["ssd.config"], "media.read_latency": "375ns"}
    built_in, loaded = vbasim.sweep(None, settings, vary, progress=False)["latency_mean_ns"]
    assert loaded - built_in == pytest.approx(7000 - 375 - 625)


def test_its_failure_ends_the_run_with_its_words(queue):
    with pytest.raises(vbasim.RunError, match="the queue has worn out"):
        vbasim.run(settings={**queue, **BENCH, "workload.rw": "write", "workload.ios": 100_001})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ssd.config": ""}, "the queue needs a config"),
        ({"ssd.config": "absent.cfg"}, r"ssd.config: .*nor one of ours \(tlc, z-nand\)"),
        ({"ssd.media_library": __file__}, "invalid ELF header"),
        ({"ssd.media_library": "/lib/x86_64-linux-gnu/libm.so.6"}, "media library .*libm"),
        ({"ssd.media_library": ""}, "has an effect only with ssd.profile=simplessd"),
        ({"ssd.profile": "simplessd"}, "cannot go with ssd.profile=simplessd"),
        ({"ssd.block_size": 512}, "follows from ssd.config, which makes it 4KiB"),
        ({"media.units": 2}, "is for the built-in media"),
        ({"workload.file_size": "9G"}, "the drive must hold"),
    ],
)
def test_bad_settings_are_named(queue, settings, message):
    with pytest.raises(vbasim.InputError, match=message):
        vbasim.run(settings={**queue, **BENCH, **settings})


@pytest.mark.parametrize(
    ("tree", "message"), [("", "needs VBASIM_SIMPLESSD to name"), (".", "has no hil/hil.hh")]
)
def test_a_missing_simplessd_is_named(monkeypatch, tmp_path, tree, message):
    monkeypatch.setenv("VBASIM_SIMPLESSD", tree)
    done = cli("run", "--set", "ssd.profile=simplessd", "--set", "ssd.config=tlc", cwd=tmp_path)
    assert done.returncode == 3
    assert message in done.stderr
