# SPDX-License-Identifier: BSD-3-Clause
"""The bytes of the drive that count as written when a run begins."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from vbasim._base.build import tool
from vbasim._base.errors import InputError
from vbasim._base.writing import write_text
from vbasim._config.config import Config
from vbasim._config.tenant import Tenant
from vbasim._machine import drive

_FILE = "occupied"


def of_images(images: Mapping[Tenant, Path]) -> str:
    """List the ranges that the tenants' file systems use."""
    return _listed({tenant: _in_use(image) for tenant, image in images.items()})


def of_namespaces(config: Config) -> str:
    """List all that the tenants can touch, for a host that has no file system."""
    return _listed({tenant: [(0, drive.size(tenant))] for tenant in config.tenants})


def _listed(ranges: Mapping[Tenant, Iterable[tuple[int, int]]]) -> str:
    return "".join(
        f"{drive.start(tenant) + start} {end - start}\n"
        for tenant, own in ranges.items()
        for start, end in own
    )


def media_files(config: Config, directory: Path, listed: str) -> dict[str, str]:
    """Write a list into a run's directory. Return the paths that a host gives its drive."""
    if not config.media:
        return {}
    write_text(directory / _FILE, listed)
    files = {"media_library": str(config.media.library), "occupied": _FILE}
    return files | ({"media_config": str(config.media.config)} if config.media.config else {})


def _in_use(disk: Path) -> Iterator[tuple[int, int]]:
    """Read ext4's bitmaps, since a sparse image does not show which of its zeros are data."""
    environment = {**os.environ, "LC_ALL": "C"}
    done = subprocess.run(
        [tool("dumpe2fs"), disk], env=environment, capture_output=True, check=False
    )
    text = done.stdout.decode(errors="replace")
    sizes = dict(re.findall(r"^(Block size|Block count|Cluster size): +(\d+)$", text, re.MULTILINE))
    if done.returncode or "Block count" not in sizes:
        said = done.stderr.decode(errors="replace").strip().splitlines()[-1:]
        raise InputError(f"ssd.image={disk}: is not a sound ext4 image: {''.join(said)}")
    block = int(sizes["Block size"])
    unit = int(sizes.get("Cluster size", block))
    start, end = 0, int(sizes["Block count"]) * block
    for line in re.findall(r"^  Free blocks: (.*)$", text, re.MULTILINE):
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", line):
            if start < int(first) * block:
                yield start, int(first) * block
            start = int(last or first) * block + unit
    if start < end:
        yield start, end
