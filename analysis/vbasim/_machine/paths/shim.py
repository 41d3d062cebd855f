# SPDX-License-Identifier: BSD-3-Clause
"""What the paths share on which the shim turns a program's own calls into commands."""

from collections.abc import Iterator
from typing import ClassVar

from vbasim._config.value_kinds import PATTERNS
from vbasim._config.values import GUEST
from vbasim._machine.counts import Count, Stats, at_least, exactly
from vbasim._machine.demand import Requests
from vbasim._machine.guest import initrd
from vbasim._machine.guest.program import Program
from vbasim._machine.paths.user_queues import UserPath
from vbasim_parameters.kinds import COUNT
from vbasim_parameters.parameter import Parameter


class ShimPath(UserPath):
    """The shim is preloaded into every program. What it cannot serve goes to the kernel."""

    family = "shim"
    has_shim = True
    timing_keys = ("shim.least_direct",)
    keys: ClassVar[tuple[Parameter, ...]] = (
        Parameter(
            "shim.files",
            PATTERNS,
            "*",
            "Files that take the direct path: patterns with * and ?, separated by colons, for a "
            "name or a whole path; ! excludes, and the last match decides",
            hosts=GUEST,
        ),
        Parameter(
            "shim.least_direct",
            COUNT,
            "50",
            "Per cent of the files' data that must go direct, or the point fails",
            limits=("0", "100"),
            hosts=GUEST,
        ),
    )
    library: ClassVar[str] = initrd.SHIM

    def equip(self, program: Program) -> None:
        program.environment.append(f"LD_PRELOAD={self.library}")
        if "shim.files" in self.tenant.changed():
            program.environment.append(f"VBASIM_SHIM_FILES={self.tenant['shim.files']}")

    def least_direct(self) -> int:
        return self.tenant.number("shim.least_direct")

    def commands(self, requests: Requests, stats: Stats) -> Iterator[Count]:
        if not self.tenant.has_guest():
            yield from self.commands_on_bench(requests, stats)
            return
        direct = requests.count - requests.revoked
        yield (exactly if requests.is_exact else at_least)("shim.direct", direct)
        if requests.revoked:
            yield at_least("ssd.kernel.commands", requests.revoked)
        yield exactly("ssd.user.commands", stats["shim.commands"])
        yield exactly("moneta.denials", stats["shim.hard_misses"])

    def commands_on_bench(self, requests: Requests, stats: Stats) -> Iterator[Count]:
        """With no guest there is no shim, and only the drive has counted."""
        return super().commands(requests, stats)
