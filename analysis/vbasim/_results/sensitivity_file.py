# SPDX-License-Identifier: BSD-3-Clause
"""A sensitivity study's files, and its table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FILES = ("sensitivity.json", "sensitivity.csv", "tornado.png", "tornado.pdf")
# For each method, the column by whose size the keys are ranked.
RANKED_BY = {"oat": "elasticity", "morris": "mu_star", "sobol": "total"}


def frame(study: Mapping[str, Any]) -> pd.DataFrame:
    """Return the rows of sensitivity.csv, with the rest of sensitivity.json in `attrs`."""
    import pandas as pd  # noqa: PLC0415 - it takes longer to import than a small run takes

    table = pd.DataFrame(study["keys"])
    rest = {name: value for name, value in study.items() if name not in ("keys", "format")}
    table.attrs |= {"kind": "sensitivity", "study": rest}
    return table
