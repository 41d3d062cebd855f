# SPDX-License-Identifier: BSD-3-Clause
"""path=raw: a process's own queues with raw block numbers and no protection, as with SPDK."""

from collections.abc import Mapping

from vbasim._machine.paths.engines import EnginePath
from vbasim._machine.paths.user_queues import QUEUE_ROOM, UserPath


class Raw(EnginePath, UserPath):
    name = engine = "raw"
    # fio would use the drive's blocks with no regard for the file system.
    fio_engines = ()

    def most_depth(self) -> int:
        return QUEUE_ROOM

    def bench_options(self) -> Mapping[str, bool]:
        return {"raw": True}
