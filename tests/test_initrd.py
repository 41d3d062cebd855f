# SPDX-License-Identifier: BSD-3-Clause
"""The RAM disk's archive, read back by BusyBox's cpio."""

import os
import stat
import subprocess

import pytest

import vbasim
from vbasim._base.build import tool
from vbasim._machine.guest.initrd import write_cpio

ENTRIES = {
    "/tmp": (stat.S_IFDIR | 0o1777, b""),
    "/bin/sh": (stat.S_IFLNK | 0o777, b"busybox"),
    "/bin/busybox": (stat.S_IFREG | 0o755, b"12345"),
    "/bin": (stat.S_IFDIR | 0o755, b""),
}


def busybox_cpio(archive, options):
    command = [tool("busybox"), "cpio", *options.split(), "-F", archive]
    return subprocess.check_output(command, cwd=archive.parent, env={"TZ": "UTC"}, text=True)


def test_entries_are_sorted_and_have_no_owner_or_time(tmp_path):
    write_cpio(tmp_path / "initrd", ENTRIES)
    assert [
        " ".join(line.split()) for line in busybox_cpio(tmp_path / "initrd", "-tv").splitlines()
    ] == [
        "drwxr-xr-x 0/0 0 1970-01-01 00:00:00 bin",
        "-rwxr-xr-x 0/0 5 1970-01-01 00:00:00 bin/busybox",
        "lrwxrwxrwx 0/0 0 1970-01-01 00:00:00 bin/sh -> busybox",
        "drwxrwxrwt 0/0 0 1970-01-01 00:00:00 tmp",
    ]
    busybox_cpio(tmp_path / "initrd", "-i")
    assert (tmp_path / "bin/sh").read_bytes() == b"12345"


def test_the_bytes_depend_on_the_entries_alone(tmp_path):
    write_cpio(tmp_path / "one", ENTRIES)
    before = os.umask(0o077)
    try:
        write_cpio(tmp_path / "other", dict(reversed(ENTRIES.items())))
    finally:
        os.umask(before)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "other").read_bytes()
    assert (tmp_path / "one").read_bytes().endswith(b"TRAILER!!!\0\0\0\0")


def test_a_failure_names_the_archive(tmp_path):
    with pytest.raises(vbasim.RunError, match=r"cannot write .*absent/initrd"):
        write_cpio(tmp_path / "absent/initrd", ENTRIES)
