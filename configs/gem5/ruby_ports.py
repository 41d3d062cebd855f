# SPDX-License-Identifier: BSD-3-Clause
"""Connects the devices to a Ruby hierarchy of the standard library.

Ruby's own controller for DMA will not do. In MESI_Two_Level it takes each line that it reads out
of every cache, and a write to part of a line loses what a core has written to the rest. So each
device joins the hierarchy as one more core, with a first-level cache that it keeps empty.
"""

from __future__ import annotations

from typing import Any

from m5.objects import LRURP

from vbasim_parameters import gem5_release

_OWN_CACHE = "4KiB"
_LINES_UNDER_WAY = 128


class _Device:
    """Answers the calls that a hierarchy makes of a core."""

    def __init__(self, device: Any) -> None:
        self._device = device
        self.sequencer: Any = None

    def connect_dcache(self, port: Any) -> None:
        self._device.dma = port
        self.sequencer = port.simobj

    def requires_send_evicts(self) -> bool:
        return False

    def _ignore(self, *ports: Any) -> None:
        pass

    connect_icache = connect_walker_ports = connect_interrupt = _ignore


class _Changed:
    """Stands for an object, but for some of its methods."""

    def __init__(self, real: Any, **methods: Any) -> None:
        vars(self).update(methods, _real=real)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


def connect(board: Any, ssds: dict[str, Any]) -> None:
    """Have the hierarchy take in the devices, when the board has it take in the cores."""
    devices = (board.iommu, *ssds.values(), board.control)
    for device in devices:
        device.own_cache = _OWN_CACHE
    for ssd in ssds.values():
        ssd.msi = board.iobus.cpu_side_ports
    hierarchy = board.get_cache_hierarchy()
    take_in = hierarchy.incorporate_cache

    def take_in_devices_too(_board: Any) -> None:
        stand_ins = [_Device(device) for device in devices]
        cores = [*board.get_processor().get_cores(), *stand_ins]
        processor = _Changed(
            board.get_processor(), get_cores=lambda: cores, get_num_cores=lambda: len(cores)
        )
        take_in(_Changed(board, get_processor=lambda: processor))
        for sequencer in (each.sequencer for each in stand_ins):
            sequencer.max_outstanding_requests = _LINES_UNDER_WAY
            cache = sequencer.dcache
            cache.size, cache.assoc, cache.replacement_policy = _OWN_CACHE, 1, LRURP()
        gem5_release.use_every_set(hierarchy, int(board.get_cache_line_size()))

    # A SimObject takes only Params and children as its attributes.
    object.__setattr__(hierarchy, "incorporate_cache", take_in_devices_too)
