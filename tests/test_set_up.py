# SPDX-License-Identifier: BSD-3-Clause
"""The private Debian: nothing of this machine gets into the guest, and no root is needed."""

import hashlib
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

import vbasim
from vbasim._base import debian, libraries
from vbasim._base.build import build, tool
from vbasim._base.places import ROOT, build_directory
from vbasim._machine.guest import initrd

pytestmark = pytest.mark.skipif(not debian.place(), reason="this machine has no private Debian")


def mocks(folder, **scripts):
    """Return an environment in which some commands are shell scripts."""
    (folder / "bin").mkdir()
    for name, script in scripts.items():
        file = folder / "bin" / name.replace("_", "-")
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)
    return {**os.environ, "PATH": f"{folder}/bin:{os.environ['PATH']}"}


def test_the_guest_has_no_file_and_no_path_of_this_machine(monkeypatch):
    build("guest", "fio")
    monkeypatch.setenv("LD_LIBRARY_PATH", debian.LIBRARIES)
    assert bytes(debian.tree().relative_to("/")) not in initrd.ensure().read_bytes()
    files = [*initrd.files().values(), *(build_directory() / "guest").glob("*")]
    for file in (file for file in files if file.is_file() and file.read_bytes()[:4] == b"\x7fELF"):
        assert file.is_relative_to(debian.tree()) or file.is_relative_to(build_directory())
        for place in (debian.tree(), ROOT):
            assert bytes(place) not in file.read_bytes(), file


def test_the_compiler_takes_nothing_from_this_machine(tmp_path):
    (tmp_path / "stdio.h").write_text("#error this is the machine's\n")
    source = '#include <stdio.h>\nint main(void) { puts("ran"); }\n'
    done = subprocess.run(
        [tool("gcc"), "-H", "-Wl,--trace", "-xc", "-", "-o", tmp_path / "program"],
        env={"PATH": str(tmp_path), "CPATH": str(tmp_path)},
        input=source,
        capture_output=True,
        text=True,
        check=True,
    )
    used = [Path(word) for word in (done.stdout + done.stderr).split() if word.startswith("/")]
    theirs = [file for file in used if file.exists() and not file.is_relative_to(debian.tree())]
    assert len(used) > 10
    assert theirs == []
    loaded = libraries.needed_here_by(tmp_path / "program").values()
    assert any(file.name == "libc.so.6" and file.is_relative_to(debian.tree()) for file in loaded)
    assert subprocess.check_output([tmp_path / "program"]) == b"ran\n"


def test_a_program_for_a_newer_c_library_takes_it_along(monkeypatch, tmp_path):
    """This machine's program counts as too new, whether it is or not."""
    program, usual = Path("/usr/bin/sha256sum"), libraries.needed_by

    def needed_by(file):
        if file == program:
            raise libraries.TooNewError
        return usual(file)

    monkeypatch.setattr(libraries, "needed_by", needed_by)
    script = "seq 9999 > n; /opt/sha256sum n; LD_TRACE_LOADED_OBJECTS=1 /opt/sha256sum"
    done = vbasim.execute(["sh", "-ec", script], put=[program])
    numbers = "".join(f"{n}\n" for n in range(1, 10000)).encode()
    assert done.stdout.startswith(hashlib.sha256(numbers).hexdigest().encode())
    assert b"libc.so.6 => /own/x86_64-linux-gnu/libc.so.6" in done.stdout
    assert done.stats["shim.direct.reads"] > 0


@pytest.mark.parametrize(
    ("folder", "message"),
    [("with space", "compilers cannot use a path such as"), ("plain", "VBASIM_DEBIAN_MIRROR")],
)
def test_a_tree_that_cannot_be_made_says_why(tmp_path, folder, message):
    environment = {**os.environ, "VBASIM_DEBIAN_MIRROR": f"file:{tmp_path}/no-mirror"}
    command = [ROOT / "setup/debian", tmp_path / folder, "run"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 3
    assert message in done.stderr
    assert not (tmp_path / folder / "ready").exists()


def test_a_second_set_up_takes_nothing_from_under_a_build(tmp_path):
    """It fetches its keys again, and then makes its tools again."""
    for folder in ("bin", "sbin", "lib/gcc", "share/ca-certificates/mozilla"):
        (tmp_path / "root/usr" / folder).mkdir(parents=True)
    (tmp_path / "root/usr/share/ca-certificates/mozilla/one").write_text("a certificate")
    libraries_there = "root/usr/lib/x86_64-linux-gnu"
    (tmp_path / libraries_there).symlink_to(debian.tree() / libraries_there)
    shutil.copy(debian.tree() / "root/usr/bin/perl", tmp_path / "root/usr/bin")
    subprocess.run([ROOT / "setup/wrap", tmp_path], check=True)
    folder = os.open(tmp_path / "tools/usr/bin", os.O_RDONLY)
    files = [tmp_path / name for name in ("keys.gpg", "specs", "certificates")]
    for file in files:
        file.write_text("being read")
        file.with_suffix(".held").hardlink_to(file)

    shutil.copy(debian.tree() / "root/usr/bin/make", tmp_path / "root/usr/bin")
    script = (
        'source setup/apt.sh; VBASIM_DEBIAN_MIRROR=file:none find_mirrors "$0"; setup/wrap "$0"'
    )
    subprocess.run(["bash", "-ec", script, tmp_path], cwd=ROOT, check=True)
    assert {"perl", "make"} <= {*os.listdir(folder)}
    assert b"GNU Make" in subprocess.check_output([tmp_path / "tools/usr/bin/make", "--version"])
    for file in files:
        assert file.with_suffix(".held").read_bytes() == b"being read" != file.read_bytes()


@pytest.mark.skipif(
    platform.freedesktop_os_release()["ID"] != "debian", reason="only Debian gets the services"
)
def test_two_checkouts_wait_for_apt(tmp_path):
    """A mock of apt-get finds its lock held once, and again if another is at work."""
    environment = mocks(
        tmp_path,
        id="echo sudo",
        sudo='exec "$@"',
        dpkg_query=f"[ -e {tmp_path}/installed ] && echo installed",
        apt_get=f"""cd {tmp_path}
            if mkdir first 2>/dev/null; then echo 'E: Could not get lock' >&2; exit 100; fi
            mkdir busy || exit 1
            sleep 0.2; case "$*" in *install*) echo >> installed;; esac; rmdir busy""",
    )
    both = [subprocess.Popen([ROOT / "setup/services"], env=environment) for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    assert (tmp_path / "installed").read_text() == "\n"
