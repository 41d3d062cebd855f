# SPDX-License-Identifier: BSD-3-Clause
"""The same points on qemu and on gem5."""

from vbasim._commands.scoreboard.claim import HOSTS, Aim, Claim, Point, latencies
from vbasim._commands.scoreboard.machines import FEW, GEM5

_APART = Aim("", "{:,.0f} ns", lambda values: (f"{values[1] / values[0] - 1:+.1%}", True))
_POINTS: dict[str, Point] = {
    path: {"path": path}
    for path in ("raw", "moneta", "bypassd", "mediated", "passthru", "sync", "libaio", "io_uring")
}

CLAIMS = tuple(
    Claim(
        f"hosts-{name}",
        f"A 4 KiB read on path={name}",
        "",
        _APART,
        {"qemu": {**FEW, **point}, "gem5": {**GEM5, **point}},
        latencies,
        kind=HOSTS,
    )
    for name, point in _POINTS.items()
)
