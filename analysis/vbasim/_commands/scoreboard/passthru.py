# SPDX-License-Identifier: BSD-3-Clause
"""The claims of I/O Passthru."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator

from vbasim._commands.scoreboard.aims import (
    between,
    per_cent,
    software,
    times,
)
from vbasim._commands.scoreboard.claim import Claim, Point, Results, only, vary

_PATHS = ("io_uring", "passthru")
_RING: Point = {
    "io_uring.completion_poll": True,
    "io_uring.fixed_buffers": True,
    "io_uring.block_device": True,
}
_RYZEN: Point = {"qemu.profile": "zen-3", "guest.kernel": "throttling"}
_POLLED: Point = {**_RYZEN, **_RING, "workload.bs": 512}
_DEEP: Point = {"workload.iodepth": 128, "workload.batch": 32, "workload.ios": 4000}
# Its queue holds no more, and that is enough to saturate the drive.
_RAW: Point = {"workload.iodepth": 63, "workload.batch": 1}


def _depths() -> Iterator[Claim]:
    for depth, aim in ((1, times(1)), (16, times(1.19)), (128, times(1.31))):
        load = {
            "workload.iodepth": depth,
            "workload.batch": max(1, depth // 4),
            "workload.ios": 4000,
        }
        yield Claim(
            f"passthru-{depth}",
            f"Passthrough's rate over io_uring's, 512 B at depth {depth}",
            "I/O Passthru section 7.1",
            aim,
            vary("path", _PATHS, _POLLED, load),
            lambda r: r["passthru"].iops / r["io_uring"].iops,
        )


def _lead(faster: Hashable, slower: Hashable) -> Callable[[Results], float]:
    return lambda r: 100 * (r[faster].iops / r[slower].iops - 1)


def _peaks() -> Iterator[Claim]:
    source = "I/O Passthru Figure 8"
    yield Claim(
        "passthru-peak",
        "Passthrough's most reads of 512 B on one core",
        source,
        software(3.9, "{:.2f} M IOPS"),
        {0: {"path": "passthru", **_POLLED, **_DEEP}},
        lambda r: only(r).iops / 1e6,
    )
    for name, kernel, mitigations, published in (
        ("peak-gain", "", True, 35),
        ("tuned-gain", ", without mitigations", False, 31),
    ):
        yield Claim(
            f"passthru-{name}",
            f"Its gain there over io_uring{kernel}",
            source,
            per_cent(published),
            vary("path", _PATHS, _POLLED, _DEEP, {"guest.mitigations": mitigations}),
            _lead("passthru", "io_uring"),
        )
    yield Claim(
        "passthru-tuning",
        "What io_uring gains there without mitigations",
        source,
        per_cent(32),
        vary("guest.mitigations", (False, True), _POLLED, _DEEP, {"path": "io_uring"}),
        _lead(False, True),
    )
    pairs = {"path": "passthru", "workload.batch": 2}
    yield Claim(
        "passthru-sq-poll",
        "What SQ polling gains passthrough, in batches of 2",
        "I/O Passthru Figure 10",
        per_cent(136),
        vary("io_uring.sq_poll", (True, False), _POLLED, _DEEP, pairs),
        _lead(True, False),
    )


def _on_two_drives(cores: int, *paths: str) -> dict[Hashable, Point]:
    """`raw` stands for SPDK. On one core, the tenants take turns at the scheduler's ticks."""
    load = {**_RYZEN, **_DEEP, "workload.bs": 512, "workload.ios": 4000 if cores == 2 else 40_000}
    machine = {"ssd.count": 2, "cpu.cores": cores, "tenant.a.drive": 0, "tenant.b.drive": 1}
    return {
        path: {"path": path, **load, **machine, **(_RAW if path == "raw" else _RING)}
        for path in paths
    }


def _two_drives() -> Iterator[Claim]:
    for name, cores, faster, slower, aim in (
        ("two-cores", 2, "passthru", "io_uring", per_cent(32)),
        ("two-cores-raw", 2, "raw", "passthru", per_cent(0)),
        ("one-core", 1, "passthru", "io_uring", per_cent(36)),
        ("one-core-raw", 1, "raw", "passthru", per_cent(67)),
    ):
        yield Claim(
            f"drives-{name}",
            f"Gain of {faster} over {slower}, with two drives and "
            + ("a core for each" if cores == 2 else "one core"),
            "I/O Passthru Figure 12",
            aim,
            _on_two_drives(cores, faster, slower),
            _lead(faster, slower),
        )


def _placement() -> Iterator[Claim]:
    for name, how, identifier, aim in (
        ("mixed", "without", "none", between("above 2", "{:.2f}", low=2)),
        ("placed", "with", 1, between("close to 1 (under 1.15)", "{:.2f}", high=1.15)),
    ):
        yield Claim(
            f"fdp-{name}",
            f"A cache's write amplification, {how} placement identifiers",
            "I/O Passthru Figure 11",
            aim,
            {0: {"tenant.small.workload.placement": identifier}},
            lambda r: only(r).write_amplification or 0,
            spec="flash-cache",
        )


CLAIMS = (*_depths(), *_peaks(), *_two_drives(), *_placement())
