# SPDX-License-Identifier: BSD-3-Clause
"""A file system on another namespace than the first."""

import subprocess

import pytest

import vbasim
from gem5_support import second_machine
from support import SMALL
from vbasim._base.build import tool

# Linux names the namespaces in the order in which it finds them.
SCRIPT = """disk=/dev/$(grep -lx {0} /sys/block/nvme0n*/nsid | cut -d/ -f4)
    LD_PRELOAD= dd if=/opt/small.img of=$disk bs=256k 2>/dev/null
    mkdir /other
    mount -t ext4 -o nodelalloc $disk /other
    cd /other
    both_ways new 65536 5"""


@pytest.mark.parametrize(
    ("host", "path"),
    [
        *(("qemu", path) for path in ("bypassd", "moneta", "mediated")),
        pytest.param("gem5", "bypassd", marks=pytest.mark.gem5_short),
    ],
)
def test_the_shim_reaches_the_blocks_that_the_kernel_does(host, path, programs, tmp_path):
    image = tmp_path / "small.img"
    mke2fs = [tool("mke2fs"), "-qt", "ext4", "-b4096", "-O^has_journal", image, "512K"]
    subprocess.run(mke2fs, capture_output=True, check=True)
    # Three do not divide the default drive's pages evenly.
    machine = second_machine(programs) if host == "gem5" else {"ssd.namespaces": 3}
    done = vbasim.execute(
        ["sh", "-ec", SCRIPT.format(machine["ssd.namespaces"])],
        {**SMALL, **machine, "path": path},
        put=[image, programs / "both_ways"],
    )
    assert (done.status, done.stderr) == (0, b"")
    assert (done.stats["shim.direct"], done.stats["shim.fallback"]) == (int(done.stdout), 0)
