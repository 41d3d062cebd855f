# SPDX-License-Identifier: BSD-3-Clause
"""path=mediated: as bypassd, but each submission and poll is a system call, as in CoRD."""

from collections.abc import Iterator

from vbasim._config.values import GUEST
from vbasim._machine.counts import Count, Stats, exactly
from vbasim._machine.demand import Requests
from vbasim._machine.guest import initrd
from vbasim._machine.guest.program import Program
from vbasim._machine.paths.vba import VbaPath
from vbasim_parameters.kinds import FLAG
from vbasim_parameters.parameter import Parameter


class Mediated(VbaPath):
    name = "mediated"
    library = initrd.MEDIATED_SHIM
    keys = (
        Parameter(
            "mediated.shared_region",
            FLAG,
            "false",
            "Requests lie in a page shared with the driver, and are not copied in",
            "CoRD section 4.2",
            hosts=GUEST,
        ),
        Parameter(
            "mediated.direct_dispatch",
            FLAG,
            "false",
            "Each method has its own call, and is not found in a table",
            "CoRD section 4.3",
            hosts=GUEST,
        ),
        Parameter(
            "mediated.skip_lookup",
            FLAG,
            "false",
            "The descriptor gives the queue, and no handle is looked up",
            "CoRD section 4.4",
            hosts=GUEST,
        ),
    )

    def equip(self, program: Program) -> None:
        super().equip(program)
        program.tell(self.tenant, (each.key for each in Mediated.keys))

    def commands(self, requests: Requests, stats: Stats) -> Iterator[Count]:
        yield from super().commands(requests, stats)
        yield exactly("driver.mediated_submits", stats["ssd.user.commands"])
