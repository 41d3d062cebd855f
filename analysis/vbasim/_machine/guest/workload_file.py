# SPDX-License-Identifier: BSD-3-Clause
"""workload.dat: the file on the drive that requests go to."""

from vbasim._config import keys
from vbasim._config.units import FS_BLOCK
from vbasim._config.values import Values
from vbasim_parameters.kinds import COUNT, SIZE, Choice
from vbasim_parameters.parameter import Parameter

NAME = "workload.dat"

# The longest extent that ext4 has.
_BLOCKS_PER_EXTENT = 32768

keys.declare(
    Parameter(
        "workload.file_size",
        SIZE,
        "1GiB",
        "Size of workload.dat, which reads as zeros",
        "the BypassD authors' fio jobs",
        limits=("4KiB", "1TiB"),
    ),
    Parameter(
        "workload.extents",
        COUNT,
        "fewest",
        "Extents of workload.dat, all equal; ext4 needs one per 128 MiB",
        limits=("1", "1048576"),
        keyword="fewest",
    ),
    Parameter(
        "workload.extent_layout",
        Choice(("scattered", "adjacent")),
        "scattered",
        "The extents lie a block apart, or side by side in reverse order",
    ),
    of_tenants=True,
)


def blocks(tenant: Values) -> int:
    return -(-tenant.number("workload.file_size") // FS_BLOCK)


def _fewest_extents(tenant: Values) -> int:
    return -(-blocks(tenant) // _BLOCKS_PER_EXTENT)


def extents(tenant: Values) -> int:
    given = tenant["workload.extents"]
    return _fewest_extents(tenant) if isinstance(given, str) else given


def extent_bytes(tenant: Values) -> float:
    return tenant.number("workload.file_size") / extents(tenant)


def count(tenant: Values) -> int:
    """Return how many such files the tenant has. The second is workload.dat.1, and so on."""
    return tenant.number("workload.jobs") if tenant["workload.file_per_job"] else 1


def span(tenant: Values) -> int:
    """Return the bytes of the drive that the files take, with a gap after each extent."""
    return (blocks(tenant) + extents(tenant)) * FS_BLOCK * count(tenant)


def check(tenant: Values) -> None:
    fewest, most = _fewest_extents(tenant), blocks(tenant)
    if not fewest <= extents(tenant) <= most:
        reason = f"a file of {tenant.text('workload.file_size')} has {fewest} to {most}"
        raise tenant.refusal("workload.extents", reason)
