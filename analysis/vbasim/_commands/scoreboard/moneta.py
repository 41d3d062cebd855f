# SPDX-License-Identifier: BSD-3-Clause
"""The claims of Moneta-D. Its software is of 2012, so its software's times count as ratios."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial
from itertools import product

from vbasim._commands.scoreboard.aims import (
    between,
    hardware,
    software,
    times,
)
from vbasim._commands.scoreboard.claim import (
    BENCH,
    Claim,
    Point,
    Results,
    among,
    latencies,
    latency,
    only,
    stages,
    vary,
)
from vbasim._commands.scoreboard.machines import MONETAS_MACHINE
from vbasim._results.result_file import Result
from vbasim._results.score import CALIBRATION, CONSISTENCY

_ARRAY: Point = {"path": "moneta", "ssd.profile": "moneta-pcm", "workload.file_size": "64MiB"}
_ALONE: Point = {**_ARRAY, **BENCH, "workload.bs": 512, "workload.ios": 200}
_DRIVE: Point = {**_ARRAY, **MONETAS_MACHINE}
_SMALL: Point = {**_DRIVE, "workload.bs": 512, "workload.ios": 200}
_COMPLETION, _EXTENTS, _WARM_UP = "moneta.completion", "workload.extents", "workload.warmup_ios"
_THREADS = (1, 2, 4, 8, 16)
_FIGURE_3 = "Moneta-D Figure 3"
# Nanoseconds of a read and a write.
_HARDWARE = (1260, 2180)
_COMPLETIONS = {"dma": (2320, 2680), "forward": (2710, 2360), "sleep": (14650, 14290)}
_MISSES: dict[str, Point] = {
    "soft_miss": {
        "workload.rw": "read",
        "workload.bs": "4KiB",
        "workload.file_size": "4000KiB",
        _EXTENTS: 1000,
        _WARM_UP: 900,
        "workload.ios": 100,
    },
    "hard_miss": {_EXTENTS: 2000, "workload.prime": True, _WARM_UP: 50},
}


def _step(result: Result, name: str) -> float:
    assert result.permissions_ns is not None
    return result.permissions_ns[name]


def _hardware_and_dma(result: Result) -> float:
    return float(result.config["ssd.command_time"]) + stages(result, "media", "transfer")


def _completion(results: Results) -> float:
    result = only(results)
    before = stages(result, "submit", "translate", "media", "transfer", "copy")
    return latency(result) - before - _step(result, "lookup")


def _inputs() -> Iterator[Claim]:
    for index, kind in enumerate(("read", "write")):
        point = {**_SMALL, "workload.rw": f"rand{kind}"}
        yield Claim(
            f"moneta-{kind}",
            f"Moneta's hardware and DMA, 512 B {kind}",
            _FIGURE_3,
            hardware(_HARDWARE[index]),
            {0: point},
            lambda r: _hardware_and_dma(only(r)),
            kind=CALIBRATION,
        )
        for mode, published in _COMPLETIONS.items():
            yield Claim(
                f"moneta-{mode}-{kind}",
                f"Its completion by {mode}, {kind}",
                _FIGURE_3,
                software(published[index]),
                {0: {**point, _COMPLETION: mode}},
                _completion,
                kind=CALIBRATION,
            )
    yield Claim(
        "check-1",
        "A permission check with one extent",
        _FIGURE_3,
        hardware(60),
        {0: {**_ALONE}},
        lambda r: _step(only(r), "check"),
        kind=CALIBRATION,
    )
    yield Claim(
        "moneta-whole",
        "A whole 512 B read on Moneta-D",
        "Moneta-D section 1",
        software(4100),
        {0: {**_SMALL, "workload.rw": "randread"}},
        latencies,
        kind=CONSISTENCY,
    )
    yield Claim(
        "moneta-peak",
        "Its peak rate of 512 B writes",
        "Moneta-D section 5.2",
        hardware(1.8, "{:.2f} M/s"),
        {0: {**_ALONE, "workload.rw": "randwrite", "workload.jobs": 64}},
        lambda r: only(r).iops / 1e6,
        kind=CONSISTENCY,
    )


def _longest(result: Result) -> float:
    assert result.quantiles_ns is not None
    return result.quantiles_ns["1"]


def _step_over_step(
    above: tuple[str, str, int], below: tuple[str, str, int], results: Results
) -> float:
    return _step(results[above], above[0]) / _step(results[below], below[0])


def _permissions() -> Iterator[Claim]:
    primed = {**_ALONE, "workload.prime": True}
    yield Claim(
        "check-1000",
        "A permission check with 1,000 extents",
        _FIGURE_3,
        hardware(130),
        {0: {**primed, _EXTENTS: 1000, "workload.ios": 2000}},
        lambda r: _step(only(r), "check"),
    )
    # As in the paper, random requests fill the table. The warm-up reaches every extent.
    at_random = {_EXTENTS: 16384, "workload.ios": 100_000, _WARM_UP: 400_000}
    yield Claim(
        "check-worst",
        "The longest check, in a full table",
        "Moneta-D section 4.3",
        hardware(180),
        vary("moneta.checking", (True, False), _ALONE, at_random),
        lambda r: _longest(r[True]) - _longest(r[False]),
    )
    # Each side is a step, the points in which it occurs, and the table's entries.
    soft, hard = ("soft_miss", "soft_miss"), ("hard_miss", "hard_miss")
    for name, says, published, above, below in (
        (
            "soft-miss",
            "A soft miss among 1,000 records, over one",
            29.9 / 7.28,
            (*soft, 1000),
            (*soft, 1),
        ),
        (
            "hard-miss",
            "A hard miss likewise",
            38.1 / 14.7,
            (*hard, 1000),
            (*hard, 1),
        ),
        (
            "hard-over-soft",
            "A hard miss over a soft one",
            14.7 / 7.28,
            (*hard, 1),
            (*soft, 1),
        ),
    ):
        points: dict[Hashable, Point] = {
            side: {**_SMALL, **_MISSES[side[1]], "moneta.table_entries": side[2]}
            for side in (above, below)
        }
        yield Claim(
            name,
            says,
            _FIGURE_3,
            times(published),
            points,
            partial(_step_over_step, above, below),
        )
    yield Claim(
        "table-update",
        "An update of the table",
        _FIGURE_3,
        software(3200),
        {0: {**_SMALL, **_MISSES["soft_miss"], "moneta.table_entries": 1}},
        lambda r: _step(only(r), "update"),
    )
    spread = {
        **_DRIVE,
        "workload.file_size": "256MiB",
        "workload.extent_layout": "adjacent",
        "workload.prime": True,
        # The figure has the aggregate throughput of one process, so each core gets a thread.
        "workload.jobs": 8,
        "workload.ios": 500,
    }
    for name, says, aim, merges in (
        (
            "extents-unmerged",
            "without merging",
            between("collapses (under 0.5)", "{:.2f} times", high=0.5),
            False,
        ),
        ("extents-merged", "with merging", times(1), True),
    ):
        yield Claim(
            name,
            f"Throughput at 32 K extents over that at 16 K, {says}",
            "Moneta-D Figure 4",
            aim,
            vary(_EXTENTS, (16384, 32768), spread, {"moneta.merge": merges}),
            lambda r: r[32768].iops / r[16384].iops,
        )


def _per_core(result: Result) -> float:
    assert result.busy_cores is not None
    return result.iops / result.busy_cores


def _mixed(
    key: str, values: tuple[Hashable, ...], sizes: tuple[Hashable, ...]
) -> dict[Hashable, Point]:
    point = {**_DRIVE, "workload.rw": "randrw", "workload.ios": 200, _WARM_UP: 20}
    return {
        (size, value): {**point, "workload.bs": size, key: value}
        for size, value in product(sizes, values)
    }


def _best_rate(results: Results, path: str) -> float:
    return max(results[path, jobs].iops for jobs in _THREADS)


def _throughput() -> Iterator[Claim]:
    small, sizes = (512, "8k"), (512, "4k", "256k")
    yield Claim(
        "dma-fastest",
        "DMA's rate over the next completion's, at 512 B and 8 KiB, one thread",
        "Moneta-D Figure 5",
        between("above 1", "{:.2f} times", low=1),
        _mixed(_COMPLETION, tuple(_COMPLETIONS), small),
        lambda r: [r[s, "dma"].iops / max(r[s, "forward"].iops, r[s, "sleep"].iops) for s in small],
    )
    yield Claim(
        "sleep-per-core",
        "Issue-sleep's bandwidth per busy core over DMA's, at 512 KiB",
        "Moneta-D Figure 5",
        times(7),
        _mixed(_COMPLETION, ("dma", "sleep"), ("512k",)),
        lambda r: _per_core(r["512k", "sleep"]) / _per_core(r["512k", "dma"]),
    )
    yield Claim(
        "asynchronous",
        "Rate with 3 requests under way over one, at 512 B, 4 KiB and 256 KiB",
        "Moneta-D Figure 9",
        between("1.1 to 3.0 times", "{:.2f} times", 1.1, 3),
        _mixed("workload.iodepth", (1, 3), sizes),
        lambda r: [r[s, 3].iops / r[s, 1].iops for s in sizes],
    )
    database = {**MONETAS_MACHINE, "workload.application": "berkeleydb"}
    for index, published in (("btree", 2.6), ("hash", 5.7)):
        points: dict[Hashable, Point] = {
            (path, jobs): {**database, "app.index": index, "path": path, **among(jobs, 1600, 960)}
            for path, jobs in product(("moneta", "sync"), _THREADS)
        }
        yield Claim(
            f"berkeleydb-{index}",
            f"Berkeley DB's rate of {index} updates over the kernel's, best of 1 to 16 threads",
            "Moneta-D Table 3",
            times(published),
            points,
            lambda r: _best_rate(r, "moneta") / _best_rate(r, "sync"),
        )


CLAIMS = (*_inputs(), *_permissions(), *_throughput())
