# SPDX-License-Identifier: BSD-3-Clause
"""The traces of Tencent's cloud block storage, as SNIA's IOTTA repository has them."""

from types import MappingProxyType

from vbasim._config.units import NS_PER_SECOND
from vbasim._machine.traces.formats.table import Table, whole
from vbasim._machine.traces.request import SECTOR, Action


class Tencent(Table):
    name = "Tencent"
    columns = ("time", "offset", "length", "action", "volume")
    actions = MappingProxyType({"0": Action.READ, "1": Action.WRITE})
    caution = "times: Tencent's are whole seconds, so each second's requests arrive at once"

    def fits(self, cells: list[str]) -> bool:
        return super().fits(cells) and cells[1][:1].isdecimal() and self.delimiter() != " "

    def place(self, cells: list[str]) -> tuple[int, str, int, int]:
        ns = whole(cells[0]) * NS_PER_SECOND
        return ns, cells[4].strip(), whole(cells[1]) * SECTOR, whole(cells[2]) * SECTOR
