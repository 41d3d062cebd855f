# SPDX-License-Identifier: BSD-3-Clause
"""Alibaba's block traces of 2020: the file io_traces.csv."""

from vbasim._machine.traces.formats.table import LETTERS, Table, whole
from vbasim._machine.traces.request import NS_PER_US


class Alibaba(Table):
    name = "Alibaba"
    columns = ("device", "action", "offset", "length", "time")
    actions = LETTERS

    def place(self, cells: list[str]) -> tuple[int, str, int, int]:
        return whole(cells[4]) * NS_PER_US, cells[0].strip(), whole(cells[2]), whole(cells[3])
