# SPDX-License-Identifier: BSD-3-Clause
"""What every format of trace comes to."""

from enum import IntEnum

import numpy as np

SECTOR = 512
NS_PER_US = 1000


class Action(IntEnum):
    """As in workloads/replay/list.h."""

    READ = 0
    WRITE = 1
    FUA_WRITE = 2
    TRIM = 3
    FLUSH = 4  # of the drive's cache
    SYNC = 5  # of a file, as is the next
    DATASYNC = 6


# Added to an action that starts only when a flush has ended.
AFTER_FLUSH = 8

# Its line or record, its nanoseconds, its file or device, its action, and its offset and length.
Request = tuple[int, int, str, int, int, int]

# The same in a file. Time counts from the trace's first line, and targets are numbered.
STORED = np.dtype(
    [
        ("ns", "<i8"),
        ("line", "<i8"),
        ("offset", "<i8"),
        ("length", "<i8"),
        ("target", "<i4"),
        ("action", "<i4"),
    ]
)
