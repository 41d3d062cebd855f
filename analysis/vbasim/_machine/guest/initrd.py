# SPDX-License-Identifier: BSD-3-Clause
"""The guest's root file system. It is the same for every job, so one boot serves all."""

import io
import stat
import subprocess
import tarfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from vbasim._base import debian, libraries
from vbasim._base.build import tool
from vbasim._base.errors import WriteError
from vbasim._base.files import cached, digest
from vbasim._base.places import build_directory

SHIM = "/lib/libvbashim.so"
MEDIATED_SHIM = "/lib/libvbashim-mediated.so"
LOAD_GENERATOR = "/bin/loadgen"
OPEN_TIMER = "/bin/opentimer"

_UNWINDER = "libgcc_s.so.1"
_DIRECTORIES = ("/dev", "/proc", "/sys", "/run", "/opt", "/mnt/ssd", "/etc", "/root", "/var")
_SETTINGS = {
    "/etc/passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n",
    "/etc/group": "root:x:0:\nnogroup:x:65534:\n",
    "/etc/hosts": "127.0.0.1 localhost\n::1 localhost\n",
}
_LINKS = {
    "/usr/bin": "../bin",
    "/var/run": "../run",
    "/var/tmp": "../tmp",
    "/etc/mtab": "../proc/self/mounts",
}
_TAR_TYPES = {
    stat.S_IFREG: tarfile.REGTYPE,
    stat.S_IFDIR: tarfile.DIRTYPE,
    stat.S_IFLNK: tarfile.SYMTYPE,
}


def kernel_directory(kernel: str) -> Path:
    """Return where a kernel of `kernels.of` and its modules are built."""
    return build_directory() / "guest" / kernel


def files(kernel: str = "") -> dict[str, Path]:
    """Map the guest's files to this machine's."""
    built = build_directory() / "guest"
    programs = {
        "/init": built / "init",
        LOAD_GENERATOR: built / "loadgen",
        OPEN_TIMER: built / "opentimer",
        SHIM: built / "libvbashim.so",
        MEDIATED_SHIM: built / "libvbashim-mediated.so",
        "/bin/busybox": debian.file("/bin/busybox") if debian.tree() else Path(tool("busybox")),
    }
    found = {"/lib/vbasim.ko": kernel_directory(kernel) / "vbasim.ko", **programs}
    for program in programs.values():
        found.update(libraries.needed_by(program))
    # The C library loads this one by itself, to end a thread.
    unwinder = found[f"{debian.LIBRARIES}/libc.so.6"].with_name(_UNWINDER)
    return {**found, f"{debian.LIBRARIES}/{_UNWINDER}": unwinder}


def ensure(kernel: str = "") -> Path:
    """Return the path of the archive."""
    contents = files(kernel)
    key = digest(Path(__file__), *contents, *contents.values())
    return cached("initrd", key, lambda entry: _write(entry / "initrd", contents)) / "initrd"


def _write(archive: Path, contents: dict[str, Path]) -> None:
    entries = {name: (stat.S_IFREG | 0o755, path.read_bytes()) for name, path in contents.items()}
    applets = subprocess.check_output([tool("busybox"), "--list"], text=True)
    for applet in applets.split():
        entries.setdefault(f"/bin/{applet}", (stat.S_IFLNK | 0o777, b"busybox"))
    entries |= {name: (stat.S_IFLNK | 0o777, to.encode()) for name, to in _LINKS.items()}
    entries |= {name: (stat.S_IFREG | 0o644, text.encode()) for name, text in _SETTINGS.items()}
    directories = {str(parent) for name in entries for parent in PurePosixPath(name).parents}
    for name in {*directories, *_DIRECTORIES, "/mnt"} - {"/"}:
        entries[name] = (stat.S_IFDIR | 0o755, b"")
    entries["/tmp"] = (stat.S_IFDIR | 0o1777, b"")

    write_cpio(archive, entries)


def write_cpio(archive: Path, entries: Mapping[str, tuple[int, bytes]]) -> None:
    """Write an archive in the "newc" format that Linux unpacks, sorted by name.

    Each entry has a mode, and a file's data or a link's target. bsdtar converts them from a tar
    archive in memory, so no owner, time or inode number of this machine can get in.
    """
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for name, (mode, data) in sorted(entries.items()):
            member = tarfile.TarInfo(name.lstrip("/"))
            # Without this, tarfile would put a slash after a directory's name.
            member.pax_headers = {"path": member.name}
            member.type, member.mode = _TAR_TYPES[stat.S_IFMT(mode)], stat.S_IMODE(mode)
            if member.issym():
                member.linkname = data.decode()
            else:
                member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    command = [tool("bsdtar"), "-cf", str(archive), "--format=newc", "@-"]
    done = subprocess.run(command, input=stream.getvalue(), capture_output=True, check=False)
    if done.returncode:
        raise WriteError(f"cannot write {archive}: {done.stderr.decode(errors='replace').strip()}")
