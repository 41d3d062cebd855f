# SPDX-License-Identifier: BSD-3-Clause
"""Kinds of value: how each is written, and its canonical form."""

from __future__ import annotations

import numbers
import os
import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Union

from .part_files import built_in

Value = Union[bool, int, str]

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?) *(\S*)", re.ASCII)
_LONGEST_NUMBER = 64


class Kind:
    """A type of value."""

    name: str

    def parse(self, given: object) -> Value:
        """Return the canonical value, or raise ValueError saying what is wrong."""
        raise NotImplementedError

    def show(self, value: Value) -> str:
        """Return text that `parse` turns back into `value`."""
        return str(value)


@dataclass(frozen=True)
class Quantity(Kind):
    """A number with a unit, held as a whole count of the smallest unit."""

    name: str
    units: tuple[tuple[str, int], ...]  # rising, as they are shown
    synonyms: tuple[tuple[str, int], ...] = ()

    def parse(self, given: object) -> int:
        text = unicodedata.normalize("NFKC", str(given)).strip()
        match = _NUMBER.fullmatch(text) if len(text) < _LONGEST_NUMBER else None
        if isinstance(given, bool) or not match:
            raise ValueError(f"{text!r} is not a {self.name}")
        number, unit = Fraction(match[1]), match[2]
        factors = {name.lower(): factor for name, factor in self.units + self.synonyms}
        factor = factors.get(unit.lower(), 1 if number == 0 and not unit else None)
        if factor is None or re.search(r"b/s$", unit):  # Gb/s would be bits
            known = ", ".join(name for name, _ in self.units if name)
            problem = "has an unknown unit" if unit else "needs a unit"
            raise ValueError(f"{text!r} {problem}" + (f" ({known})" if known else ""))
        value = number * factor
        if value.denominator != 1:
            raise ValueError(f"{text!r} is not a whole number {self._smallest()}".rstrip())
        return int(value)

    def show(self, value: Value) -> str:
        assert isinstance(value, int)
        for name, factor in reversed(self.units):
            if value and value % factor == 0:
                return f"{value // factor}{name}"
        return str(value)

    def _smallest(self) -> str:
        return f"of {self.units[0][0]}" if self.units[0][0] else ""


class Flag(Kind):
    """True or false."""

    name = "flag"

    def parse(self, given: object) -> bool:
        text = str(int(given) if isinstance(given, numbers.Integral) else given).strip().lower()
        if text in ("true", "on", "yes", "1"):
            return True
        if text in ("false", "off", "no", "0"):
            return False
        raise ValueError(f"{str(given)!r} is neither true nor false")

    def show(self, value: Value) -> str:
        return "true" if value else "false"


@dataclass(frozen=True)
class Choice(Kind):
    """One of a few words."""

    words: tuple[str, ...]
    name: str = "choice"

    def parse(self, given: object) -> str:
        word = str(given).strip()
        if word not in self.words:
            raise ValueError(f"{word!r} is not one of {', '.join(self.words)}")
        return word


class Decimal(Kind):
    """A number with up to six decimals, held in millionths."""

    name = "decimal"
    ONE = 10**6

    def parse(self, given: object) -> int:
        try:
            return Quantity("number", (("", self.ONE),)).parse(given)
        except ValueError:
            raise ValueError(f"{str(given)!r} is not a number with up to six decimals") from None

    def show(self, value: Value) -> str:
        return f"{int(value) / self.ONE:.6f}".rstrip("0").rstrip(".")


class Part(Kind):
    """A swappable part of the models: a built-in one's name, or a library's absolute path."""

    name = "part"

    def __init__(self, folder: str, library_key: str = "") -> None:
        """`folder`, in src/, holds the built-in parts. With `library_key`, libraries go there."""
        self.folder = folder
        self.library_key = library_key
        self.words = built_in(folder)

    def parse(self, given: object) -> str:
        text = str(given)
        if text.strip() in self.words:
            return text.strip()
        unknown = f"{text!r} is not one of {', '.join(self.words)}"
        if self.library_key:
            raise ValueError(f"{unknown}; a library of your own goes in {self.library_key}")
        path = str(Path(os.path.expanduser(text)).absolute())
        if not os.path.isfile(path):
            raise ValueError(f"{unknown}, nor a library's file")
        # A host reports each parameter on one line.
        if not path.isprintable():
            raise ValueError(f"the path {path!r} has a character that cannot be printed")
        return path


def _series(base: int, *names: str) -> tuple[tuple[str, int], ...]:
    return tuple((name, base**power) for power, name in enumerate(names))


TIME = Quantity("time", _series(1000, "ps", "ns", "us", "ms", "s"), (("\u03bcs", 10**6),))
SIZE = Quantity(
    "size",
    _series(1024, "B", "KiB", "MiB", "GiB", "TiB"),
    _series(1024, "", "k", "M", "G", "T"),
)
BANDWIDTH = Quantity(
    "bandwidth",
    _series(1000, "B/s", "kB/s", "MB/s", "GB/s"),
    _series(1024, "B/s", "KiB/s", "MiB/s", "GiB/s"),
)
FREQUENCY = Quantity("frequency", _series(1000, "Hz", "kHz", "MHz", "GHz"))
COUNT = Quantity("count", (("", 1),))
RATE = Quantity(
    "rate", (("", 1),), (*_series(1000, "/s", "k/s", "M/s"), ("k", 10**3), ("M", 10**6))
)
DECIMAL = Decimal()
FLAG = Flag()
