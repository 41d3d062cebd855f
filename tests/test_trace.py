# SPDX-License-Identifier: BSD-3-Clause
"""--trace."""

import json
from collections import Counter

import pytest

import vbasim
from support import DEVICE_STAGES, on

FEW = {"workload.ios": 20, "workload.warmup_ios": 5}
# The trace's processes.
DRIVE, REQUESTS = 1, 3


def traced(folder, settings):
    result = vbasim.run(settings=FEW | settings, out=folder, trace=True)
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    return result, events, [event for event in events if event["ph"] == "X"]


@pytest.mark.parametrize(
    "host", ["bench", "qemu", pytest.param("gem5", marks=pytest.mark.gem5_short)]
)
def test_the_slices_are_the_results_stages_and_the_walkers_reads(tmp_path, host):
    settings = {**on(host), "iommu.walk_cache_entries": 0}
    result, events, slices = traced(tmp_path, settings)
    for stage in DEVICE_STAGES:
        total = sum(each["args"]["ps"] for each in slices if each["name"] == stage)
        assert total == result.stats[f"ssd.user.{stage}_ps"]
    counts = Counter(each["name"] for each in slices if each["pid"] != REQUESTS)
    for name in ("read", "VBA", "buffer", "PASID entry", "PML4E", "PDPTE", "PDE", "FTE"):
        assert counts[name] == 20, name
    assert sum(event["ph"] == "s" for event in events) == 60
    software = sum(each["args"]["ps"] for each in slices if each["name"] == "software") / 20_000
    assert software == pytest.approx(
        result.breakdown_ns["software"] + result.breakdown_ns["copy"], abs=2
    )
    assert result.latency_ns == vbasim.run(settings=FEW | settings).latency_ns


@pytest.mark.parametrize(
    "settings",
    [{"workload.jobs": 8}, {"path": "moneta", "workload.iodepth": 6, "workload.ios": 125}],
    ids=["queues", "channel"],
)
def test_slices_nest_on_every_track(tmp_path, settings):
    """Perfetto drops a slice that overlaps another without lying within it."""
    load = {"host": "bench", "workload.rw": "randrw", "workload.bs": "32k"}
    result, events, slices = traced(tmp_path, load | settings)
    assert sum(each["name"] in ("read", "write") for each in slices) == 2 * result.ios
    stacks = {event["tid"]: [] for event in events if event["name"] == "thread_name"}
    for each in slices:
        begin, stack = round(each["ts"] * 1000), stacks[each["tid"]]
        end = begin + round(each["dur"] * 1000)
        while stack and stack[-1] <= begin:
            stack.pop()
        assert not stack or end <= stack[-1]
        stack.append(end)


@pytest.mark.parametrize(
    "settings",
    [
        {"workload.jobs": 4},
        {"path": "libaio", "workload.iodepth": 4, "workload.ios": 80, "workload.rw": "randrw"},
        {"host": "bench", "path": "moneta", "workload.jobs": 6, "workload.rate": "200k"},
    ],
    ids=str,
)
def test_each_command_has_the_identity_of_its_request(tmp_path, settings):
    """The file is one extent, so a command's address is its request's offset and a constant."""
    result, _, slices = traced(tmp_path, {"workload.file_size": "64M", **settings})
    whole = [each for each in slices if each["name"] in ("read", "write")]
    requests = {each["args"]["request"]: each for each in whole if each["pid"] == REQUESTS}
    commands = {each["args"]["request"]: each for each in whole if each["pid"] == DRIVE}
    assert sorted(requests) == sorted(commands) == list(range(result.ios))
    unit = 512 if settings.get("path") == "libaio" else 1
    pairs = [(commands[number], requests[number]) for number in requests]
    assert len({int(c["args"]["address"], 16) * unit - r["args"]["offset"] for c, r in pairs}) == 1
    assert all(c["name"] == r["name"] and c["ts"] >= r["ts"] - 0.002 for c, r in pairs)


@pytest.mark.usefixtures("store")
def test_a_sweep_traces_each_point_even_if_it_was_stored_without(tmp_path):
    arguments = None, {"host": "bench", **FEW}, {"seed": [1, 2]}
    vbasim.sweep(*arguments)
    vbasim.sweep(*arguments, out=tmp_path / "out", trace=True)
    assert len(list(tmp_path.glob("out/points/*/trace.json"))) == 2


def test_a_trace_too_long_to_open_is_refused(tmp_path):
    with pytest.raises(vbasim.InputError, match="limited to 100000 requests"):
        vbasim.run(settings={"workload.ios": 100_001}, out=tmp_path, trace=True)
