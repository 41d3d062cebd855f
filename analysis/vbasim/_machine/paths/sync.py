# SPDX-License-Identifier: BSD-3-Clause
"""path=sync: pread and pwrite with O_DIRECT, through ext4."""

from vbasim._machine.paths.kernel import KernelPath


class Sync(KernelPath):
    name = "sync"
