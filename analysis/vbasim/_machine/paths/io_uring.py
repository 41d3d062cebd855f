# SPDX-License-Identifier: BSD-3-Clause
"""path=io_uring: reads and writes on an io_uring, through ext4 or the block device."""

from vbasim._config.values import GUEST
from vbasim._machine.demand import Demand
from vbasim._machine.paths.uring import UringPath
from vbasim_parameters.kinds import FLAG
from vbasim_parameters.parameter import Parameter


class IoUring(UringPath):
    name = engine = "io_uring"
    fio_engines = ("io_uring",)
    keys = (
        Parameter(
            "io_uring.block_device",
            FLAG,
            "false",
            "Reach the file's blocks through the block device, and not through ext4",
            hosts=GUEST,
        ),
    )

    def pollers(self, demand: Demand) -> int:
        """Add a core for the workers that take over a write when it must update the file's time."""
        tenant, polling = self.tenant, super().pollers(demand)
        writes = "read" not in str(tenant["workload.rw"]) or tenant["workload.replay"]
        return polling + bool(polling and writes and not tenant["io_uring.block_device"])
