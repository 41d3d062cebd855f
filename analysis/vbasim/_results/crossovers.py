# SPDX-License-Identifier: BSD-3-Clause
"""A sweep's break-evens as a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from vbasim._results.intervals import SUFFIX

if TYPE_CHECKING:
    import pandas as pd

FILE = "crossovers.csv"
# These follow the part and the sweep's other keys.
COLUMNS = (
    *("path", "against", "key", "metric", "outcome", "break_even", f"break_even{SUFFIX}"),
    *("low", "high", "figure", "seeds", "rests_on"),
)
# By whether the path's figure is the better or the lower one at first, and whether that ends.
_CONTEST = {
    (True, True): "stops winning",
    (True, False): "always wins",
    (False, True): "starts winning",
    (False, False): "never wins",
}
_ORDER = {
    (True, True): "rises above",
    (True, False): "always below",
    (False, True): "falls below",
    (False, False): "always above",
}


def outcome(side: int | None, *, ends: bool, crosses: bool, better: int) -> str:
    """`side` is the sign of the path's figure less its rival's. `better` is 0 if neither is."""
    if not side:
        return "not measured" if side is None else "level"
    if ends and not crosses and side != better:
        return "draws level"
    return _CONTEST[side == better, ends] if better else _ORDER[side < 0, ends]


def other_keys(row: Mapping[str, Any]) -> list[str]:
    return [name for name in row if name not in (*COLUMNS, "part")]


def frame(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    import pandas as pd  # noqa: PLC0415 - it takes longer to import than a small run takes

    table = pd.DataFrame(rows, columns=list(rows[0] if rows else COLUMNS))
    table.attrs["kind"] = "crossovers"
    return table.astype(dict.fromkeys(("break_even", f"break_even{SUFFIX}", "figure"), float))
