# SPDX-License-Identifier: BSD-3-Clause
"""path=bypassd: the shim writes commands with VBAs to the process's own queues."""

from collections.abc import Mapping

from vbasim._machine.paths.vba import VbaPath


class Bypassd(VbaPath):
    name = "bypassd"

    def bench_options(self) -> Mapping[str, bool]:
        return {}
