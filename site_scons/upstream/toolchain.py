# SPDX-License-Identifier: BSD-3-Clause
"""Identifies the compiler and the system's libraries, so that an upgrade rebuilds our code."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

_PROGRAMS = ("gcc", "g++", "cc1", "cc1plus", "as", "ld")
_LIBRARIES = ("c", "stdc++", "ext2fs", "aio", "uring", "db", "wiredtiger", "gtest")
# Libraries that consist only of headers, each by one header.
_HEADERS = ("boost/version.hpp", "bsd/sys/tree.h", "linux/version.h")
# With this, a program names the usual loader, and nothing of the machine that linked it.
FOR_ANY_MACHINE = "-Wl,--dynamic-linker=/lib64/ld-linux-x86-64.so.2"


@cache
def sysroot() -> str:
    """Return what the compiler puts before /usr, which is nothing for the machine's own."""
    return subprocess.getoutput("gcc -print-sysroot")


def identity() -> str:
    """Return a line with the size and the time of each of those files that is installed."""
    listing = subprocess.getoutput("LC_ALL=C gcc -print-search-dirs")
    searched = dict(re.findall(r"^(programs|libraries): =(.*)$", listing, re.MULTILINE))
    programs = os.pathsep.join([searched.get("programs", ""), *os.get_exec_path()])
    libraries = searched.get("libraries", "")
    files = [
        *(shutil.which(name, path=programs) for name in _PROGRAMS),
        *(
            shutil.which(f"lib{name}{suffix}", os.F_OK, libraries)
            for name in _LIBRARIES
            for suffix in (".so", ".a")
        ),
        *(f"{sysroot()}/usr/include/{name}" for name in _HEADERS),
    ]
    statuses = [(path, path.stat()) for f in files if f and (path := Path(f)).exists()]
    return "\n".join(f"{path} {status.st_size} {status.st_mtime_ns}" for path, status in statuses)
