# SPDX-License-Identifier: BSD-3-Clause
"""Holds a row of the scoreboard to the one in baselines/validation.json."""

import pytest

# Another patch level of Linux or of the C library adds or saves a few instructions in a request.
# This is the share that `vbasim check` allows the software of another guest.
SHARE = 0.03
# Some rows are a difference of two latencies. A turn of the polling loop moves each of them.
LEAST_NS = 20
# Some are a gain in per cent, which may be nil. Those nanoseconds are this much of a request.
LEAST_POINTS = 0.2

_PASSES = ("met", "agrees")


def objections(saved, row, *, same_guest):
    """Return a line for each way in which the row has not held."""
    if row.status in ("failed", "skipped"):
        return [f"{row.name} {row.status}: {row.cause}"]
    found = []
    if saved.status in _PASSES and row.status not in _PASSES:
        found.append(f"{row.name} lost its verdict: it was {saved.status}, and is {row.status}")
    if same_guest or row.host == "bench":
        allowed = saved.values
    else:
        units = {" ns": LEAST_NS, "%": LEAST_POINTS}
        least = next((n for unit, n in units.items() if row.simulated.endswith(unit)), 0)
        allowed = pytest.approx(saved.values, rel=SHARE, abs=least)
    if row.values != allowed:
        found.append(f"{row.name} moved from {allowed} to {row.values}")
    return found
