# SPDX-License-Identifier: BSD-3-Clause
"""What a statistic must come to, if a run has measured what it claims to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

Stats = Mapping[str, int]


@dataclass(frozen=True)
class Count:
    """A statistic's name, its allowed values, and those in words."""

    name: str
    allowed: range
    words: str


_NO_LIMIT = 2**64


def exactly(name: str, count: int) -> Count:
    return Count(name, range(count, count + 1), str(count))


def at_least(name: str, count: int) -> Count:
    if count < 1:
        raise ValueError(f"{name} is always at least {count}, so that would check nothing")
    return Count(name, range(count, _NO_LIMIT), f"at least {count}")


def fewer_than(name: str, count: int) -> Count:
    return Count(name, range(count), f"fewer than {count}")
