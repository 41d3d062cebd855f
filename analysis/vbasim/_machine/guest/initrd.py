# SPDX-License-Identifier: BSD-3-Clause
"""The guest's root file system. It is the same for every job, so one boot serves all."""

import stat
import subprocess
from pathlib import Path, PurePosixPath

from vbasim._base import libraries
from vbasim._base.build import tool
from vbasim._base.files import cached, digest
from vbasim._base.places import build_directory
from vbasim._base.writing import write_bytes

SHIM = "/lib/libvbashim.so"
MEDIATED_SHIM = "/lib/libvbashim-mediated.so"
LOAD_GENERATOR = "/bin/loadgen"
OPEN_TIMER = "/bin/opentimer"

_UNWINDER = "libgcc_s.so.1"
_DIRECTORIES = ("/dev", "/proc", "/sys", "/run", "/opt", "/mnt/ssd")


def kernel_directory(*, debug: bool = False) -> Path:
    """Return where a kernel and its driver are built."""
    return build_directory() / ("guest/debug" if debug else "guest")


def files(*, debug: bool = False) -> dict[str, Path]:
    """Map the guest's files to this machine's."""
    built = build_directory() / "guest"
    programs = {
        "/init": built / "init",
        LOAD_GENERATOR: built / "loadgen",
        OPEN_TIMER: built / "opentimer",
        SHIM: built / "libvbashim.so",
        MEDIATED_SHIM: built / "libvbashim-mediated.so",
        "/bin/busybox": Path(tool("busybox")),
    }
    found = {"/lib/vbasim.ko": kernel_directory(debug=debug) / "vbasim.ko", **programs}
    for program in programs.values():
        found.update(libraries.needed_by(program))
    # The C library loads this one by itself, to end a thread.
    unwinder = found[f"{libraries.DIRECTORY}/libc.so.6"].with_name(_UNWINDER)
    return {**found, f"{libraries.DIRECTORY}/{_UNWINDER}": unwinder}


def ensure(*, debug: bool = False) -> Path:
    """Return the path of the archive."""
    contents = files(debug=debug)
    key = digest(Path(__file__), *contents, *contents.values())
    return cached("initrd", key, lambda entry: _write(entry / "initrd", contents)) / "initrd"


def _write(archive: Path, contents: dict[str, Path]) -> None:
    entries = {name: (stat.S_IFREG | 0o755, path.read_bytes()) for name, path in contents.items()}
    applets = subprocess.check_output([contents["/bin/busybox"], "--list"], text=True)
    for applet in applets.split():
        entries.setdefault(f"/bin/{applet}", (stat.S_IFLNK | 0o777, b"busybox"))
    entries["/usr/bin"] = (stat.S_IFLNK | 0o777, b"../bin")
    directories = {str(parent) for name in entries for parent in PurePosixPath(name).parents}
    for name in {*directories, *_DIRECTORIES, "/mnt"} - {"/"}:
        entries[name] = (stat.S_IFDIR | 0o755, b"")
    entries["/tmp"] = (stat.S_IFDIR | 0o1777, b"")

    records = [_record(name.lstrip("/"), *entry) for name, entry in sorted(entries.items())]
    write_bytes(archive, b"".join(records) + _record("TRAILER!!!", 0, b""))


def _record(name: str, mode: int, data: bytes) -> bytes:
    """Return a "newc" cpio record, with no times or owners to make archives differ."""
    label = name.encode() + b"\0"
    fields = (0, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(label), 0)
    header = b"070701" + b"".join(b"%08x" % field for field in fields) + label
    return header + bytes(-len(header) % 4) + data + bytes(-len(data) % 4)
