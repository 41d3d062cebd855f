# SPDX-License-Identifier: BSD-3-Clause
"""The Storage Performance Council's format, in which UMass publishes Financial and WebSearch."""

from vbasim._machine.traces.formats.table import LETTERS, Table, nanoseconds, whole
from vbasim._machine.traces.request import SECTOR


class Spc(Table):
    name = "SPC"
    columns = ("unit", "offset", "length", "action", "time")
    has_further_columns = True
    actions = LETTERS

    def place(self, cells: list[str]) -> tuple[int, str, int, int]:
        # The format leaves the size of a block open. Those traces have sectors.
        return nanoseconds(cells[4]), cells[0].strip(), whole(cells[1]) * SECTOR, whole(cells[2])
