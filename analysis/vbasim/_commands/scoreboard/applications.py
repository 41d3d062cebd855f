# SPDX-License-Identifier: BSD-3-Clause
"""BypassD's claims about applications: Figures 13 to 16."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import product
from statistics import fmean

from vbasim._commands.scoreboard.aims import between, rising, software, times
from vbasim._commands.scoreboard.claim import Claim, Point, Results, among, latencies, latency, vary
from vbasim._commands.scoreboard.machines import PAPERS_CORES

# The paper's, divided by 3,000. Its machine has spare cores for WiredTiger's own threads.
_WIREDTIGER: Point = {
    "workload.application": "wiredtiger",
    "app.table": "lsm",
    "app.records": 333_000,
    "app.cache_size": "2MiB",
    "cpu.cores": 4,
}
_TREE: Point = {"workload.application": "btree", "app.records": 1_000_000, "workload.ios": 500}
# A thousandth of the paper's. KVell's own paper gives the cache a third of the data.
_KVELL: Point = {
    "workload.application": "kvell",
    "app.records": 50_000,
    "app.value_size": "1KiB",
    "app.cache_size": "22MiB",
    "workload.ios": 20_000,
}


def _ycsb(letters: str, rival: str = "sync") -> dict[Hashable, Point]:
    point = {**_WIREDTIGER, "workload.ios": 30_000}
    return {
        (letter, path): {
            **point,
            "app.ycsb": letter,
            "path": path,
            **({"app.latest": "inserted"} if letter == "d" else {}),
        }
        for letter, path in product(letters, ("bypassd", rival))
    }


def _ycsb_with_threads(*counts: int) -> dict[Hashable, Point]:
    return {
        (jobs, name): {**point, **PAPERS_CORES, **among(jobs, 9600, 4800)}
        for jobs in counts
        for name, point in _ycsb("abcdef").items()
    }


def _speedups(results: Results) -> list[float]:
    """Each point is followed by its rival's."""
    rates = [result.iops for result in results.values()]
    return [ours / rival for ours, rival in zip(rates[::2], rates[1::2], strict=True)]


def _speedup(results: Results) -> float:
    return fmean(_speedups(results))


def _wiredtiger() -> Iterator[Claim]:
    for name, says, published, points in (
        (
            "wiredtiger",
            "WiredTiger's rate over the kernel's, mean of YCSB A to F, one thread",
            1.18,
            _ycsb("abcdef"),
        ),
        ("wiredtiger-threads", "The same with 4 and 16 threads", 1.18, _ycsb_with_threads(4, 16)),
        ("wiredtiger-d", "The same on YCSB D, one thread", 1, _ycsb("d")),
        (
            "wiredtiger-xrp",
            "WiredTiger's rate over the XRP-style path's, mean of YCSB A to F, one thread",
            1.13,
            _ycsb("abcdef", "xrp"),
        ),
    ):
        yield Claim(name, says, "BypassD Figure 13", times(published), points, _speedup)
    # In caches of a third of these, waits for eviction would hide the reads.
    larger = {**_WIREDTIGER, "app.records": 3_000_000, "workload.ios": 30_000}
    yield Claim(
        "wiredtiger-caches",
        "The XRP-style path's rate over the kernel's on YCSB C, with caches of 18 and 6 MiB",
        "BypassD Figure 14",
        rising("{:.2f} times"),
        {
            (size, path): {**larger, "app.cache_size": size, "path": path}
            for size, path in product(("18MiB", "6MiB"), ("xrp", "sync"))
        },
        _speedups,
    )


def _tree() -> Iterator[Claim]:
    source = "BypassD Figure 15"
    for name, rival, words, published in (
        ("btree", "sync", "the kernel's", 1.72),
        ("btree-xrp", "xrp", "the XRP-style path's", 1.096),
    ):
        yield Claim(
            name,
            f"Rate of B+-tree look-ups over {words}",
            source,
            times(published),
            vary("path", ("bypassd", rival), _TREE),
            _speedup,
        )
    yield Claim(
        "btree-raw",
        "A look-up's time behind the SPDK-style one",
        source,
        software(4000),
        vary("path", ("bypassd", "raw"), _TREE),
        lambda r: latency(r["bypassd"]) - latency(r["raw"]),
    )


def _kvell() -> Iterator[Claim]:
    source, deep = "BypassD Figure 16", {**_KVELL, "path": "libaio", "workload.iodepth": 64}
    for letter, published in (("b", 1.33), ("c", 1.24)):
        yield Claim(
            f"kvell-{letter}",
            f"The KVell-style store's rate over libaio's at depth 1, on YCSB {letter.upper()}",
            source,
            times(published),
            vary("path", ("bypassd", "libaio"), _KVELL, {"app.ycsb": letter}),
            _speedup,
        )
    yield Claim(
        "kvell-order",
        "Its rate on YCSB C: libaio at depth 1, BypassD, libaio at depth 64",
        source,
        rising("{:,.0f}"),
        {0: {**_KVELL, "path": "libaio"}, 1: _KVELL, 2: deep},
        lambda r: [result.iops for result in r.values()],
    )
    yield Claim(
        "kvell-latency",
        "Its latency with libaio at depth 64, over BypassD's",
        source,
        between("two orders of magnitude (32 to 316)", "{:.0f} times", 10**1.5, 10**2.5),
        {0: deep, 1: _KVELL},
        lambda r: latencies(r)[0] / latencies(r)[1],
    )


CLAIMS = (*_wiredtiger(), *_tree(), *_kvell())
