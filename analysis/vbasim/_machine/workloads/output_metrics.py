# SPDX-License-Identifier: BSD-3-Clause
"""workload.metrics: numbers in a program's output, which become columns of its result."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from contextlib import suppress

from vbasim._base.errors import RunError
from vbasim._config.keys import PARAMETERS
from vbasim._config.value_kinds import Table
from vbasim._results.metrics import METRICS
from vbasim._results.record import Region
from vbasim_parameters.kinds import Value

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
# The columns that a table has anyway, beside the keys and the built-in metrics.
_TAKEN = re.compile(
    r"status|ios|direct_share|log|part|notes|seeds|bytes_per_second|offered_iops|.*_(ci95|hit_rate)"
)
_THOUSANDS = re.compile(r"[-+]?\d{1,3}(,\d{3})+(\.\d*)?")
# Only the end of a longer output is searched.
_MOST_BYTES = 2**24


class _Metrics(Table):
    """Each name has a regular expression, whose one group is the number."""

    name = "metrics"

    def check(self, name: str, value: str) -> None:
        if not _NAME.fullmatch(name):
            raise ValueError(f"{name!r} must be a letter, and then letters, digits or _")
        if name in METRICS or name in PARAMETERS or _TAKEN.fullmatch(name):
            raise ValueError(f"a result has a column {name} already; choose another name")
        try:
            groups = re.compile(value).groups
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"{name}: {value!r} is not a regular expression: {error}") from None
        if groups != 1:
            raise ValueError(f"{name}: {value!r} must have one group, in brackets round the number")


KIND = _Metrics()


def read(given: Value, region: Region) -> Mapping[str, float]:
    """Take the last match in the standard output or, if it has none, in the standard error."""
    patterns = KIND.mapping(given)
    outputs = [
        region.stream(name)[-_MOST_BYTES:].decode(errors="replace")
        for name in (("stderr", "stdout") if patterns else ())
    ]
    return {name: _number(name, pattern, outputs) for name, pattern in patterns.items()}


def _number(name: str, pattern: str, outputs: list[str]) -> float:
    found = [each for output in outputs for each in re.findall(pattern, output, re.MULTILINE)]
    if not found:
        raise RunError(f"workload.metrics: {name}: the program printed nothing like {pattern!r}")
    text = found[-1].strip()
    with suppress(ValueError):
        if math.isfinite(
            number := float(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
        ):
            return number
    raise RunError(f"workload.metrics: {name}: {text[:80]!r} is not a number")
