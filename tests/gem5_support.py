# SPDX-License-Identifier: BSD-3-Clause
"""The machines that gem5's tests share, and readers of gem5's own files."""

import os
import re
from pathlib import Path

import pytest

import vbasim
from support import GEM5, shared_folder
from vbasim._base.places import ROOT
from vbasim._machine.hosts.gem5_binary import VARIABLE, Binary

FEW = {**GEM5, "workload.ios": 100, "workload.warmup_ios": 50, "workload.file_size": "64M"}

needs_ruby = pytest.mark.skipif(
    bool(os.environ.get(VARIABLE)) and not Binary().has_ruby, reason="this gem5 has no Ruby"
)


def second_machine(programs):
    """All that needs another boot than FEW's: two cores, loaded media and two namespaces."""
    media = {
        "ssd.media_library": programs / "libqueue.so",
        "ssd.config": ROOT / "tests/fixtures/queue.cfg",
    }
    return {**GEM5, **media, "cpu.cores": 2, "ssd.namespaces": 2, "ssd.free_space": "1G"}


def restored_by(folder):
    """Return the checkpoint from which the gem5 that ran in a folder started, if any."""
    (log,) = [*folder.glob("host.log"), *folder.glob("raw/host.log")]
    named = re.search(r"^command line: .* --restore '?(.*?)'?$", log.read_text(), re.MULTILINE)
    return named and Path(named[1])


def checkpoint_of(settings):
    """Return the cached checkpoint of a booted guest, from which a run of these settings stems."""
    last = restored_by(shared_folder(settings))
    return restored_by(last.parent) or last


def region(stats_file):
    """Return the first dump of a stats.txt, which is of the measured region."""
    dump = stats_file.read_text().split("End Simulation")[0]
    return dict(re.findall(r"^(\S+) +(\S+)", dump, re.MULTILINE))


def assert_walks_crossed_the_bus(folder):
    """gem5's memory bus and DRAM have counted the reads that the walker says it made."""
    stats = region(folder / "raw/stats.txt")
    reads = vbasim.load(folder).stats["iommu.walk_reads"]
    on_bus = [v for k, v in stats.items() if re.search(r"membus\.pktCount_.*iommu\.dma::total", k)]
    assert int(stats["board.iommu.walk_reads"]) == reads
    # The bus counts each request, and each response that came from DRAM and not from a cache.
    from_dram = int(stats["board.memory.mem_ctrl.dram.numReads::iommu"])
    assert on_bus == [str(reads + from_dram)]
    assert 0 < from_dram < reads
