# SPDX-License-Identifier: BSD-3-Clause
"""Finds a value that a numeric key may take, near one that is wanted."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

from vbasim._base.errors import InputError
from vbasim._config.config import Config
from vbasim._config.keys import parameter
from vbasim._config.units import FS_BLOCK, MIB
from vbasim._machine import rules
from vbasim_parameters.kinds import COUNT, SIZE

# Sizes may have to be whole sectors, pages or MiB.
_SIZE_STEPS = (512, FS_BLOCK, MIB)
_DIGITS, _BITS = 4, 7


def with_value(config: Config, key: str, value: int) -> Config:
    return config.replace({key: value}).effective()


def is_allowed(config: Config) -> bool:
    try:
        rules.check_measurement(config.effective())
    except InputError:
        return False
    return True


def rounded(key: str, wanted: float) -> int:
    """Return the canonical value that a person would write for that."""
    is_whole = parameter(key).kind in (COUNT, SIZE)
    return round(wanted if is_whole else float(f"{wanted:.{_DIGITS}g}"))


def _candidates(key: str, wanted: float) -> Iterator[int]:
    declared = parameter(key)
    if declared.kind is SIZE:
        finest = 2 ** max(int(wanted).bit_length() - _BITS, 0)
        steps = [finest, *(step for step in _SIZE_STEPS if step > finest)]
    else:
        steps = [1] * (declared.kind is COUNT)
        yield rounded(key, wanted)
    for side in (math.floor, math.ceil):
        yield from (side(wanted / step) * step for step in steps)
        if steps and wanted >= 1:
            yield 2 ** side(math.log2(wanted))
    yield from (int(declared.parse(text)) for text in declared.only)
    if declared.limits and not (bounds := declared.bounds())[0] <= wanted <= bounds[1]:
        yield min(max(round(wanted), bounds[0]), bounds[1])


def nearest(
    configs: Sequence[Config],
    key: str,
    wanted: float,
    between: tuple[float, float] = (-1, math.inf),
    allows: Callable[[Config], bool] = is_allowed,
) -> int | None:
    """Return a value strictly between two others with which all the configs can run, if any."""
    declared = parameter(key)

    def will_do(value: int) -> bool:
        try:
            declared.parse(declared.show(value))
        except ValueError:
            return False
        return all(allows(config.replace({key: value})) for config in configs)

    inside = {value for value in _candidates(key, wanted) if between[0] < value < between[1]}
    return next(filter(will_do, sorted(inside, key=lambda v: (abs(v - wanted), v))), None)
