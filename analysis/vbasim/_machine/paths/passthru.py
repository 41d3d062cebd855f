# SPDX-License-Identifier: BSD-3-Clause
"""path=passthru: NVMe commands on an io_uring, as in I/O Passthru."""

from vbasim._config.values import GUEST
from vbasim._machine.paths.uring import UringPath
from vbasim_parameters.kinds import FLAG
from vbasim_parameters.parameter import Parameter


class Passthru(UringPath):
    name = engine = "passthru"
    # fio would use the drive's blocks with no regard for the file system.
    fio_engines = ()
    uses_ext4 = False
    keys = (
        Parameter(
            "passthru.unprivileged",
            FLAG,
            "false",
            "Jobs run as an ordinary user, whom the device's file mode admits",
            "I/O Passthru section 4.3",
            hosts=GUEST,
        ),
    )
