# SPDX-License-Identifier: BSD-3-Clause
"""Each count that proves a measurement can fail, and a tenant's counts are its own."""

import json

import pytest

import vbasim
from vbasim._machine import accounting, workloads
from vbasim._machine.counts import at_least
from vbasim._results.record import Record
from vbasim._results.timings import Timings
from vbasim._specs.reader import resolve

IOS = 10
TIMINGS = Timings(ios=IOS, bytes=IOS * 4096, iops=1, latency_ns={}, most_under_way=1)
ZEROS = dict.fromkeys(
    [
        "ssd.bytes_written",
        "ssd.errors",
        "ssd.interrupts",
        "ssd.kernel.commands",
        "ssd.user.commands",
        "iommu.vba_translations",
        "moneta.checks",
        "moneta.denials",
        "shim.hard_misses",
    ],
    0,
)
KERNEL = {"ssd.kernel.commands": IOS}
USER = {"ssd.user.commands": IOS}
SHIM = {**USER, "shim.direct": IOS, "shim.commands": IOS}
VBA = {**SHIM, "iommu.vba_translations": IOS}
ALWAYS = {"ssd.bytes_read": IOS * 4096 - 1, "ssd.errors": 1}


@pytest.mark.parametrize(
    ("settings", "sound", "wrong"),
    [
        ({"path": "sync"}, KERNEL, {"ssd.kernel.commands": IOS - 1, "ssd.user.commands": 1}),
        ({"path": "io_uring", "io_uring.completion_poll": True}, KERNEL, {"ssd.interrupts": IOS}),
        ({"path": "raw"}, USER, {"ssd.user.commands": IOS + 1, "iommu.vba_translations": 1}),
        ({}, VBA, {"shim.direct": IOS - 1, "shim.commands": 1, "iommu.vba_translations": 1}),
        (
            {"path": "mediated"},
            {**VBA, "driver.mediated_submits": IOS},
            {"driver.mediated_submits": 0},
        ),
        (
            {"path": "moneta"},
            {**SHIM, "moneta.checks": IOS},
            {"moneta.checks": IOS - 1, "shim.hard_misses": 1},
        ),
        (
            {"workload.measure": "open"},
            {**VBA, "shim.fmaps": IOS, "driver.cold_fmaps": 0},
            {"shim.fmaps": 0, "driver.cold_fmaps": 1},
        ),
    ],
)
def test_each_count_can_fail(settings, sound, wrong):
    (tenant,) = resolve(None, settings).single().tenants
    workload, stats = workloads.of(tenant), {**ZEROS, "ssd.bytes_read": IOS * 4096, **sound}
    accounting.check_counts(workload, TIMINGS, stats)
    for name, value in (ALWAYS | wrong).items():
        with pytest.raises(vbasim.RunError, match="did not measure path="):
            accounting.check_counts(workload, TIMINGS, {**stats, name: value})


def test_a_count_that_cannot_fail_cannot_be_written():
    with pytest.raises(ValueError, match="would check nothing"):
        at_least("ssd.errors", 0)


def test_overlapping_regions_each_have_their_own_time_counts_and_streams(tmp_path):
    def mark(name, argument, time, *bytes_of):
        total = {"ssd.user.bytes": sum(bytes_of), "ssd.kernel.bytes": 0}
        return {
            "mark": name,
            "argument": argument,
            "time_ps": time,
            "stats": {**total, "ssd.commands": 0, "ssd.completions": 0},
            "labelled": {"tenant": {i: {"ssd.user.bytes": n} for i, n in enumerate(bytes_of) if n}},
        }

    marks = [
        mark("begin", 0, 100, 1, 0),
        mark("begin", 1, 200, 3, 50),
        mark("end", 0, 400, 8, 70),
        mark("end", 1, 900, 8, 90),
        mark("exit", 0, 999, 8, 90),
    ]
    (tmp_path / "marks.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in marks))
    (tmp_path / "counters").write_text("shim.fmaps 1\nshim.fmaps 3\n")
    (tmp_path / "counters.1").write_text("shim.fmaps 0\nshim.fmaps 9\n")
    regions = map(Record.read(tmp_path).region, (0, 1))
    assert [(r.elapsed_ps, r.stats["ssd.user.bytes"], r.stats["shim.fmaps"]) for r in regions] == [
        (300, 7, 2),
        (700, 40, 9),
    ]
