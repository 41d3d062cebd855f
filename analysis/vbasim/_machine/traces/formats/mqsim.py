# SPDX-License-Identifier: BSD-3-Clause
"""MQSim's traces, which are DiskSim's ASCII format with times in nanoseconds."""

from types import MappingProxyType

from vbasim._machine.traces.formats.table import Table, whole
from vbasim._machine.traces.request import SECTOR, Action


class Mqsim(Table):
    name = "MQSim"
    columns = ("time", "device", "offset", "length", "action")
    actions = MappingProxyType({"0": Action.WRITE, "1": Action.READ})

    def fits(self, cells: list[str]) -> bool:
        # A row that could be Tencent's too is theirs, unless spaces part its cells.
        is_own = super().fits(cells) and all(cell[:1].isdecimal() for cell in cells)
        return is_own and (cells[3] not in self.actions or self.delimiter() == " ")

    def place(self, cells: list[str]) -> tuple[int, str, int, int]:
        return whole(cells[0]), cells[1].strip(), whole(cells[2]) * SECTOR, whole(cells[3]) * SECTOR
