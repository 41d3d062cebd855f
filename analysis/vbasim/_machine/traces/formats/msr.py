# SPDX-License-Identifier: BSD-3-Clause
"""The MSR Cambridge traces, as SNIA's IOTTA repository has them."""

from types import MappingProxyType

from vbasim._machine.traces.formats.table import Table, whole
from vbasim._machine.traces.request import Action

# Windows counts time in these.
_TICK_NS = 100


class Msr(Table):
    name = "MSR Cambridge"
    # The response time follows.
    columns = ("time", "host", "disk", "action", "offset", "length")
    has_further_columns = True
    actions = MappingProxyType({"read": Action.READ, "write": Action.WRITE})

    def place(self, cells: list[str]) -> tuple[int, str, int, int]:
        disk = f"{cells[1].strip()} {whole(cells[2])}"
        return whole(cells[0]) * _TICK_NS, disk, whole(cells[4]), whole(cells[5])
