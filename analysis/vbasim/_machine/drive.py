# SPDX-License-Identifier: BSD-3-Clause
"""What the drive holds when a run begins: the tenants' files, or the user's image."""

from pathlib import Path

from vbasim._config import keys
from vbasim._config.config import Config
from vbasim._config.units import FS_BLOCK
from vbasim._config.value_kinds import IMAGE
from vbasim._config.values import GUEST
from vbasim._machine import workloads
from vbasim._machine.guest import image, workload_file
from vbasim_parameters.kinds import SIZE
from vbasim_parameters.parameter import Parameter

_NEW_IMAGE_KEYS = (
    "workload.data",
    "workload.extents",
    "workload.extent_layout",
    "workload.prime",
    "ssd.free_space",
)

keys.declare(
    Parameter(
        "ssd.image",
        IMAGE,
        "",
        "A raw ext4 image to start from, in place of a new one; never written",
        hosts=GUEST,
    ),
    Parameter(
        "ssd.free_space",
        SIZE,
        "4GiB",
        "Room beside workload.dat in a new file system",
        limits=("0", "1TiB"),
        hosts=GUEST,
    ),
)


def size(config: Config) -> int:
    """Return the bytes of the drive that a run can touch. It makes nothing."""
    if config["ssd.image"]:
        return Path(str(config["ssd.image"])).stat().st_size
    files = sum(map(workload_file.span, config.tenants))
    if not config.has_guest():
        return files
    data = sum(workloads.of(tenant).data_bytes() for tenant in config.tenants)
    return image.size_for(files + data + config.number("ssd.free_space"))


def check(config: Config) -> None:
    if config.number("ssd.capacity") % FS_BLOCK:
        raise config.refusal("ssd.capacity", "is not a multiple of 4KiB")
    for tenant in config.tenants:
        if config["ssd.image"]:
            tenant.refuse_changed(_NEW_IMAGE_KEYS, "has no effect with ssd.image")
        else:
            workload_file.check(tenant)
    namespaces = config.number("ssd.namespaces")
    room = config.number("ssd.capacity") // FS_BLOCK // namespaces * FS_BLOCK
    if (needed := size(config)) > room and config.knows_capacity():
        holder = "the drive" if namespaces == 1 else f"the first of {namespaces} namespaces"
        reason = (
            f"{holder} must hold {needed} bytes (ssd.image, or workload.file_size and "
            "ssd.free_space with the file system around them)"
        )
        raise config.refusal("ssd.capacity", reason)


def image_of(config: Config) -> Path:
    """Return the image that the drive starts from. The guest must have been built."""
    if config["ssd.image"]:
        return Path(str(config["ssd.image"]))
    # The image's maker lays out one tenant's files.
    (tenant,) = config.tenants
    return image.ensure(size(config), tenant, workloads.of(tenant).data())


def most_written(config: Config) -> int:
    """Bound the bytes of the drive that a run writes."""
    bounds = [workloads.of(tenant).most_written() for tenant in config.tenants]
    whole = size(config)
    return min(whole, sum(whole if bound is None else bound for bound in bounds))
