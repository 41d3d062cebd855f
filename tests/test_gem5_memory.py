# SPDX-License-Identifier: BSD-3-Clause
"""Where DMA and walks go in gem5's caches, the classic ones and Ruby's."""

import re

import pytest

import vbasim
from gem5_support import FEW, needs_ruby, region
from support import GEM5, shared_folder, shared_run

pytestmark = pytest.mark.gem5_short

XEON = {**FEW, "gem5.machine": "xeon"}
RUBY = {**FEW, "gem5.machine": "ruby"}
LINES = 100 * 4096 // 64
DRAM = "board.memory.mem_ctrl."


def stats_of(settings):
    return region(shared_folder(settings) / "raw/stats.txt")


def total(stats, pattern):
    return sum(int(value) for name, value in stats.items() if re.fullmatch(pattern, name))


def test_dma_goes_to_the_last_level_cache_or_to_memory():
    to_memory = {**XEON, "gem5.dma": "memory"}
    kept, passed = stats_of(XEON), stats_of(to_memory)
    assert total(kept, DRAM + "writeReqs") + total(kept, DRAM + "readReqs") < LINES / 20
    # The core copies each line of the data, so it reads each one back.
    assert total(passed, DRAM + "writeReqs") >= LINES
    assert total(passed, DRAM + "readReqs") >= LINES
    assert shared_run(to_memory).breakdown_ns["copy"] > shared_run(XEON).breakdown_ns["copy"]


@pytest.mark.parametrize("machine", [XEON, FEW], ids=["xeon", "small"])
def test_no_dma_stays_in_the_root_complex(machine):
    stats = stats_of(machine)
    assert total(stats, r"board\.root_complex\.overallMisses::total") >= LINES
    assert total(stats, r"board\.root_complex\.overallHits::total") == 0


def test_no_cache_keeps_what_the_walker_read():
    """The tables are larger than the caches, and the same few of their lines are walked again."""
    stats = stats_of({**XEON, "workload.file_size": "16G", "workload.rw": "read"})
    l3 = r"board\.cache_hierarchy\.l3\."
    # Eight FTEs share a line. If the first walk had left it in the L3, seven would hit there.
    assert total(stats, l3 + "overallMisses::iommu") == 100
    assert total(stats, DRAM + r"dram\.numReads::iommu") == 100


@needs_ruby
@pytest.mark.parametrize("path", ["bypassd", "sync"])
def test_ruby_carries_the_dma_and_the_walks(path):
    settings = {**RUBY, "path": path, "workload.rw": "read"}
    result, stats = shared_run(settings), stats_of(settings)
    # The walker's controller follows the core's, and the drive's follows that.
    cache = r"board\.cache_hierarchy\.ruby_system\.l1_controllers{}\.L1Dcache\.m_demand_{}"
    assert total(stats, cache.format(1, "misses")) >= result.stats["iommu.walk_reads"]
    assert total(stats, cache.format(2, "misses")) >= LINES
    assert total(stats, cache.format("[12]", "hits")) == 0
    assert result.stats["ssd.interrupts"] == (100 if path == "sync" else 0)
    # The core's own cache uses all its sets.
    assert total(stats, cache.format(0, "misses")) < 2 * LINES


@needs_ruby
def test_a_pinned_translation_takes_its_time_on_ruby():
    fast, slow = (
        shared_run({**RUBY, "iommu.translation_latency": time}).latency_ns["mean"]
        for time in ("350ns", "1350ns")
    )
    assert slow - fast == pytest.approx(1000, abs=20)


@pytest.mark.parametrize(
    ("machine", "dma"),
    [("xeon", "llc"), ("xeon", "memory"), pytest.param("ruby", "llc", marks=needs_ruby)],
)
def test_the_drive_and_the_core_see_each_others_writes(programs, machine, dma):
    """The shim and the kernel read what the other wrote, and compare every byte."""
    settings = {**GEM5, "gem5.machine": machine, "gem5.dma": dma, "workload.file_size": "32k"}
    command = ["both_ways", "workload.dat", "32768", "4"]
    done = vbasim.execute(command, settings, put=[programs / "both_ways"])
    assert (done.status, done.stderr) == (0, b"")
    assert done.stats["shim.direct"] == int(done.stdout) > 0
