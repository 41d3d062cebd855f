# SPDX-License-Identifier: BSD-3-Clause
"""`vbasim exec`, and guests that go wrong."""

import json
import subprocess

import pytest

import vbasim
from support import HOSTS_WITH_SHORT_GEM5, cli, debugfs, on, options
from vbasim._base import debian

SPIN, STOP = "while :; do :; done", "kill -STOP $$"


def test_arguments_stay_text_and_the_status_is_the_programs(tmp_path):
    words = ["a b", "$(reboot); `x`", "", "'\"", "--set", "\N{SNOWMAN}"]
    script = 'pwd; printf "[%s]" "$@"; echo oops >&2; exit 7'
    done = cli("exec", "--stats", tmp_path / "s.json", "--", "sh", "-c", script, "sh", *words)
    assert done.returncode == 7
    assert done.stdout == "/mnt/ssd\n" + "".join(f"[{word}]" for word in words)
    assert done.stderr.endswith("oops\n")
    assert json.loads((tmp_path / "s.json").read_text())["stats"]["iommu.faults"] == 0


def test_put_brings_a_program_with_its_libraries(tmp_path):
    data = tmp_path / "some data"
    data.write_bytes(bytes(range(256)) * 1001)
    program = debian.file("/usr/bin/xz")
    done = vbasim.execute(
        ["sh", "-c", "/opt/xz -0 < '/opt/some data' | /opt/xz -d"], put=[program, data]
    )
    assert (done.status, done.stdout) == (0, data.read_bytes())


def test_a_static_program_is_said_to_miss_the_shim(tmp_path):
    compiler = ["gcc", "-static", "-xc", "-", "-o", tmp_path / "alone"]
    subprocess.run(compiler, input=b"int main(void) { return 3; }", check=True)
    done = cli(
        "exec", "--put", tmp_path / "alone", "--put", debian.file("/usr/bin/xz"), "--", "alone"
    )
    assert done.returncode == 3
    assert done.stderr.count("statically linked, so it runs without the shim") == 1


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["absent"], 127), (["sh", "-c", "kill -9 $$"], 137), (["sh", "-c", "sleep 9999 &"], 0)],
)
def test_statuses(arguments, status):
    assert vbasim.execute(arguments).status == status


def test_random_bytes_come_at_once_and_repeat():
    script = (
        "cut -d' ' -f1 /proc/uptime; head -c 16 /dev/random | md5sum; cut -d' ' -f1 /proc/uptime"
    )
    first, second = (vbasim.execute(["sh", "-c", script]).stdout for _ in range(2))
    before, *_, after = first.split()
    assert float(after) - float(before) < 0.03
    assert first == second


def test_several_cores_each_get_their_interrupts():
    script = """
        for core in 0 1 2; do
            taskset -c $core dd if=workload.dat of=/dev/null bs=4k count=20 iflag=direct &
        done 2>/dev/null
        wait; awk '/nvme0q[1-9]/ { print ($2 + $3 + $4 >= 20) }' /proc/interrupts
    """
    done = vbasim.execute(["sh", "-c", script], {"cpu.cores": 3, "path": "sync"})
    assert done.stdout == b"1\n1\n1\n"


@pytest.mark.parametrize("host", HOSTS_WITH_SHORT_GEM5)
def test_a_panic_ends_the_run_with_the_console(host):
    done = cli("exec", *options(on(host)), "--", "sh", "-c", "echo c > /proc/sysrq-trigger")
    assert done.returncode == 125
    assert "panicked" in done.stderr
    assert "sysrq triggered crash" in done.stderr


def test_a_panics_trace_does_not_hide_what_came_before():
    script = 'for n in $(seq 25); do echo "<2>cause $n." > /dev/kmsg; done'
    with pytest.raises(vbasim.RunError, match=r"(?s)cause 1\..*Kernel panic.*Call Trace"):
        vbasim.execute(["sh", "-c", f"{script}; echo c > /proc/sysrq-trigger"])


@pytest.mark.parametrize(
    ("host", "hang"),
    [
        ("qemu", SPIN),
        ("qemu", STOP),
        pytest.param("gem5", SPIN, marks=pytest.mark.gem5),
        pytest.param("gem5", STOP, marks=pytest.mark.gem5_short),
    ],
)
def test_a_hang_ends_the_run_with_the_console(host, hang):
    settings = {**on(host), "guest.stall_timeout": "5s" if host == "qemu" else "30s"}
    script = f"echo so far; echo last words > /dev/kmsg; {hang}"
    with pytest.raises(
        vbasim.RunTimeoutError, match=r"(?s)guest\.stall_timeout.*so far.*last words"
    ):
        vbasim.execute(["sh", "-c", script], settings)


def test_an_image_that_is_not_ext4(tmp_path):
    (tmp_path / "blank.img").write_bytes(bytes(2**20))
    with pytest.raises(vbasim.RunError, match="mounting the drive as ext4"):
        vbasim.execute(["true"], {"ssd.image": tmp_path / "blank.img"})


@pytest.mark.parametrize("path", ["bypassd", "sync"])
def test_a_workload_file_of_holes_is_not_a_measurement(tmp_path, path):
    image = tmp_path / "holes.img"
    script = "rm workload.dat; truncate -s 1G workload.dat"
    vbasim.execute(["sh", "-c", script], save_image=image)
    assert b"Blockcount: 0" in debugfs(image, "stat workload.dat")
    with pytest.raises(vbasim.RunError, match=f"did not measure path={path}"):
        vbasim.run(settings={"ssd.image": image, "path": path})
