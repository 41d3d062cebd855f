# SPDX-License-Identifier: BSD-3-Clause
"""path=raw: a process's own queues with raw block numbers and no protection, as with SPDK."""

from collections.abc import Mapping

from vbasim._machine.paths.engines import EnginePath
from vbasim._machine.paths.user_queues import UserPath

# A queue has 64 entries, of which NVMe leaves one empty.
_QUEUE_ROOM = 63


class Raw(EnginePath, UserPath):
    name = engine = "raw"
    # fio would use the drive's blocks with no regard for the file system.
    fio_engines = ()

    def most_depth(self) -> int:
        return _QUEUE_ROOM if self.tenant.has_guest() else 1

    def bench_options(self) -> Mapping[str, bool]:
        return {"raw": True}
