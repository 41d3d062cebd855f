# SPDX-License-Identifier: BSD-3-Clause
"""path=xrp: an eBPF function sends a look-up's next read from the NVMe driver's handler."""

from collections.abc import Iterator

from vbasim._config.values import LAYER_KEYS
from vbasim._machine.counts import Count, Stats, at_least
from vbasim._machine.demand import Demand, Requests
from vbasim._machine.paths.kernel import KernelPath


class Xrp(KernelPath):
    name = "xrp"
    runs_functions = True
    fio_engines = ()

    def check(self) -> None:
        reason = "path=xrp sends reads again only to the drive's own plain blocks"
        self.tenant.refuse_changed([*LAYER_KEYS, "ssd.metadata_size"], reason)

    def counts(self, demand: Demand, requests: Requests, stats: Stats) -> Iterator[Count]:
        yield from super().counts(demand, requests, stats)
        yield at_least("driver.chains", 1)
