# SPDX-License-Identifier: BSD-3-Clause
"""path=libaio: Linux's native asynchronous I/O, through ext4."""

from vbasim._machine.demand import Requests
from vbasim._machine.paths.engines import EnginePath
from vbasim._machine.paths.kernel import KernelPath


class Libaio(EnginePath, KernelPath):
    name = engine = "libaio"
    fio_engines = ("libaio",)

    def may_merge(self, requests: Requests) -> bool:
        return requests.are_batched
