# SPDX-License-Identifier: BSD-3-Clause
"""Swappable parts of the models: the built-in ones, the two examples, and bad ones."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import vbasim
from support import HOSTS_WITH_SHORT_GEM5, SMALL, on
from vbasim._base.build import build
from vbasim._base.places import ROOT, build_directory
from vbasim_parameters import hardware
from vbasim_parameters.kinds import Part

HOSTS = ["bench", *HOSTS_WITH_SHORT_GEM5]
PART_KEYS = {p.key: p.kind for p in hardware.PARAMETERS if isinstance(p.kind, Part)}
MANUAL = (ROOT / "docs/parts.md").read_text()

# A file of 16 blocks is read 5 times over, through an IOTLB that holds the buffer and 7 blocks.
BLOCKS, ENTRIES, PASSES = 16, 8, 5
SCAN = {
    "workload.rw": "read",
    "workload.file_size": BLOCKS * 4096,
    "workload.ios": PASSES * BLOCKS,
    "workload.warmup_ios": 2 * BLOCKS,
    "iommu.cache_ftes": True,
    "iommu.iotlb_entries": ENTRIES,
}

# The times of examples/dies.c, in nanoseconds, and a place that no file of these tests uses.
READ, CACHE, PROGRAM = 5000, 2000, 20_000
BAD_BLOCK = 2**24


def walks(policy, host="bench"):
    settings = {**SCAN, **on(host), "iommu.iotlb_policy": str(policy)}
    return vbasim.run(settings=settings).stats["iommu.walks"]


@pytest.mark.parametrize("host", HOSTS)
def test_the_example_policy_keeps_the_first_blocks_of_a_scan(programs, tmp_path, host):
    library = shutil.copy(programs / "libkeep_oldest.so", tmp_path / "a policy's, file=.so")
    # One way holds the buffer, and one is shared by all the blocks that are not kept.
    assert walks(library, host) == PASSES * (BLOCKS - (ENTRIES - 2))


def test_the_built_in_policies_keep_nothing_of_a_scan():
    assert walks("lru") == PASSES * BLOCKS
    # FIFO also loses the buffer, at the eighth block after it. The ninth read misses on it.
    reads = PASSES * BLOCKS
    assert walks("fifo") == pytest.approx(reads + reads / (ENTRIES + 1), abs=1)


def dies(programs, folder, *, cache, bad_byte=BAD_BLOCK * 4096):
    (folder / "dies.cfg").write_text(f"{cache:d} {bad_byte}")
    return {"ssd.media_library": programs / "libdies.so", "ssd.config": folder / "dies.cfg"}


@pytest.mark.parametrize("host", ["bench", "qemu"])
@pytest.mark.parametrize(
    ("rw", "cache", "media_ns"),
    [("randread", False, READ), ("randwrite", False, PROGRAM), ("randwrite", True, CACHE)],
)
def test_the_example_medium_gives_its_times(programs, tmp_path, host, rw, cache, media_ns):
    settings = {**SCAN, **on(host), "workload.rw": rw, **dies(programs, tmp_path, cache=cache)}
    result = vbasim.run(settings=settings)
    assert result.breakdown_ns["media"] == media_ns


def test_its_failed_read_fails_a_run_on_bench(programs, tmp_path):
    settings = {**SCAN, "host": "bench", **dies(programs, tmp_path, cache=False, bad_byte=5000)}
    with pytest.raises(vbasim.RunError, match="a request failed"):
        vbasim.run(settings=settings)


@pytest.mark.parametrize("host", HOSTS_WITH_SHORT_GEM5)
def test_its_status_reaches_linux(programs, tmp_path, host):
    read = f"dd if=/dev/nvme0n1 of=/dev/null bs=4k skip={BAD_BLOCK - 3} count=9 iflag=direct"
    settings = {**SMALL, **on(host), "path": "sync", **dies(programs, tmp_path, cache=False)}
    done = vbasim.execute(read.split(), settings)
    assert done.status == 1
    # Linux turns NVMe's Unrecovered Read Error into ENODATA, and other errors into EIO.
    assert b"No data available" in done.stderr
    assert (done.stats["ssd.errors"], done.stats["dies.failed_reads"]) == (1, 1)
    assert done.stats["ssd.bytes_read"] == 3 * 4096
    assert done.stats["ssd.kernel.media_ps"] == 4 * READ * 1000


def test_linuxs_fua_reaches_it(programs, tmp_path):
    write = "fio --name=w --filename=workload.dat --size=24k --rw=write --bs=4k --direct=1"
    settings = {**SMALL, "path": "sync", **dies(programs, tmp_path, cache=True)}
    cached, forced = (
        vbasim.execute(f"{write} --sync={how}".split(), settings).stats for how in ("none", "dsync")
    )
    assert (cached["dies.forced_writes"], forced["dies.forced_writes"]) == (0, 6)
    assert forced["ssd.kernel.media_ps"] - cached["ssd.kernel.media_ps"] == (
        6 * (PROGRAM - CACHE) * 1000
    )


@pytest.mark.parametrize("key", PART_KEYS)
def test_python_and_the_models_know_the_same_names(key, tmp_path):
    build("bench")
    command = [build_directory() / "vbasim-bench", ".", "read", "4096", "4096", *"1101", f"{key}=?"]
    command += ["media.model=flash"] if key.startswith("flash.") else []
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert f"{key}: '?' is not one of {', '.join(PART_KEYS[key].words)}, or" in done.stderr
    assert len(PART_KEYS[key].words) > 1


def test_a_library_is_held_as_its_absolute_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("lru", "mine.so", "two\nlines"):
        (tmp_path / name).touch()
    kind = PART_KEYS["iommu.iotlb_policy"]
    assert kind.parse("lru") == "lru"
    assert kind.parse("./lru") == str(tmp_path / "lru")
    assert kind.parse("mine.so") == str(tmp_path / "mine.so")
    with pytest.raises(ValueError, match="cannot be printed"):
        kind.parse("two\nlines")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("iommu.iotlb_policy", "oldest", "'oldest' is not one of .*lru.*, nor a library's file"),
        ("ssd.atc_policy", "", "'' is not one of"),
        ("iommu.walk_cache_policy", "a\0b", "is not one of"),
        ("media.model", __file__, "a library of your own goes in ssd.media_library"),
    ],
)
def test_a_bad_choice_is_named(key, value, message):
    with pytest.raises(vbasim.InputError, match=f"{key}: .*{message}"):
        vbasim.run(settings={"host": "bench", key: value})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("return highest", "return ways", "iommu.iotlb_policy: the policy chose way 8"),
        ("= VBASIM_POLICY_VERSION", "= 9", "it has version 9 of the interface"),
        ("ranks ? NULL", "!ranks ? NULL", "policy library .*: there is no memory for the ranks"),
        (".hit = ignore", ".hit = NULL", "one of its calls is NULL"),
        ("\nvbasim_policy_entry", "\nother", "it does not export vbasim_policy_entry"),
    ],
)
def test_a_broken_policy_ends_the_run_with_the_cause(tmp_path, old, new, message):
    source = (ROOT / "examples/keep_oldest.c").read_text().replace(old, new)
    command = ["gcc", "-shared", "-fPIC", f"-I{ROOT / 'src'}", "-xc", "-", "-o", tmp_path / "p.so"]
    subprocess.run(command, input=source, text=True, check=True)
    with pytest.raises(vbasim.RunError, match=message):
        walks(tmp_path / "p.so")


def test_an_arbiter_that_chooses_no_contender_ends_the_run(tmp_path):
    source = (ROOT / "examples/strict_priority.c").read_text().replace("best - contenders", "count")
    command = ["gcc", "-shared", "-fPIC", f"-I{ROOT / 'src'}", "-xc", "-", "-o", tmp_path / "a.so"]
    subprocess.run(command, input=source, text=True, check=True)
    with pytest.raises(vbasim.RunError, match=r"ssd\.arbitration: the policy chose none"):
        vbasim.run(settings={"host": "bench", "ssd.arbitration": tmp_path / "a.so"})


def test_the_manuals_commands(tmp_path):
    for name in ("src", "examples", "vbasim"):
        (tmp_path / name).symlink_to(ROOT / name)
    script = "".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)).replace("/tmp/", "./")
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True)
    assert vbasim.load(tmp_path / "scan").stats["iommu.walks"] == 50
    queue = vbasim.load(tmp_path / "queue")
    assert (queue.breakdown_ns["media"], queue.stats["queue.reads"]) == (7000, 1000)
    # The slow tenant's requests wait until the fast one has no more.
    fast, slow = vbasim.load(tmp_path / "strict").tenants.values()
    assert slow["quantiles_ns"]["1"] > 0.9 * 1e9 * fast["ios"] / fast["iops"]


@pytest.mark.slow
def test_the_manuals_built_in_parts_are_one_new_file_each(tmp_path):
    for name in ("analysis", "configs", "guest", "setup", "site_scons", "src", "workloads"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("SConstruct", "packages.txt"):
        shutil.copy(ROOT / name, tmp_path)
    for text, path in re.findall(r"```cpp\n(// (src/\S+)\n.*?)```", MANUAL, re.DOTALL):
        (tmp_path / path).write_text(text)
    chosen = {**SCAN, "host": "bench", "iommu.iotlb_policy": "first_way", "media.model": "fixed"}
    code = f"import vbasim; vbasim.run(settings={chosen!r}, out='out')"
    environment = {**os.environ, "PYTHONPATH": f"{tmp_path / 'analysis'}:{tmp_path / 'src'}"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    result = vbasim.load(tmp_path / "out")
    assert result.breakdown_ns["media"] == result.config["media.read_latency"]
    # The first block went into the first way, so the buffer and the next 6 blocks stay.
    assert result.stats["iommu.walks"] == PASSES * (BLOCKS - (ENTRIES - 2))
