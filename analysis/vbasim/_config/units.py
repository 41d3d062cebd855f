# SPDX-License-Identifier: BSD-3-Clause
"""The units in which a config holds its values."""

PS_PER_NS = 1000
NS_PER_SECOND = 10**9
PS_PER_SECOND = 10**12
MIB = 2**20
# The block of the guest's file system.
FS_BLOCK = 4096
