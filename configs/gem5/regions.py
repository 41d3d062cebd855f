# SPDX-License-Identifier: BSD-3-Clause
"""Joins the tenants' measured regions, which may overlap, into the one that stats.txt shows."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

# The job's records, as guest/abi/control.h describes them.
_WORD = 8
_NEXT_TENANT = 6


def count_tenants(job: Path) -> int:
    """Return the number of tenants in a job file."""
    tenants = 1
    with job.open("rb") as file:
        while header := int.from_bytes(file.read(_WORD), "little"):
            tenants += header & 0xFF == _NEXT_TENANT
            length = header >> 8
            file.seek(length + -length % _WORD, 1)
    return tenants


@dataclass
class Regions:
    """Tells the first BEGIN mark, and the last END mark, from the others."""

    # The tenants whose region is open or has yet to begin.
    unfinished: list[int]
    measuring: bool = False

    @classmethod
    def of_job(cls, job: Path) -> Regions:
        return cls([*range(count_tenants(job))])

    def begin(self, tenant: int) -> bool:
        """Note a BEGIN, and say whether the measurement starts with it."""
        self.unfinished = sorted({*self.unfinished, tenant})
        is_first, self.measuring = not self.measuring, True
        return is_first

    def end(self, tenant: int) -> bool:
        """Note an END, and say whether the measurement ends with it."""
        self.unfinished = sorted({*self.unfinished} - {tenant})
        self.measuring = self.measuring and bool(self.unfinished)
        return not self.unfinished
