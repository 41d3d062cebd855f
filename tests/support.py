# SPDX-License-Identifier: BSD-3-Clause
import subprocess
import sys
import time

import pytest

import vbasim
from vbasim._base.build import tool

SMALL = {"workload.file_size": "1M", "ssd.free_space": 0}

# The default machine's out-of-order core is up to three times slower to simulate.
GEM5 = {"host": "gem5", "gem5.machine": "small", "cpu.model": "timing"}

_KERNEL_TROUBLE = "WARNING|BUG|INFO:|Call Trace|bad pmd|EXT4-fs (error|warning)|I.O error"


def on(host):
    return GEM5 if host == "gem5" else {"host": host}


def options(settings):
    return [f"--set={key}={value}" for key, value in settings.items()]


def cli(*arguments, cwd=None, env=None):
    command = [sys.executable, "-P", "-m", "vbasim", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def assert_clean(image):
    done = subprocess.run([tool("e2fsck"), "-fn", image], capture_output=True, check=False)
    assert done.returncode == 0, done.stdout


def debugfs(image, request):
    command = [tool("debugfs"), "-R", request, image]
    return subprocess.run(command, capture_output=True, check=True).stdout


def assert_counts_match(stats):
    """The drive and the IOMMU saw what the shim says that it sent."""
    assert stats["ssd.user.commands"] == stats["shim.commands"]
    checked = stats["iommu.vba_translations"] + stats["moneta.checks"]
    assert checked == stats["shim.commands"] - stats["shim.flushes"]
    assert stats["ssd.errors"] == stats["iommu.faults"] + stats["shim.hard_misses"]


def in_guest(programs, script, settings, *names, save_image=None):
    """Run a script that must succeed, and leave no warning and nothing held in the kernel."""
    checked = f"set -e\n{script}\ndmesg > /tmp/log\n! grep -E '{_KERNEL_TROUBLE}' /tmp/log >&2"
    if settings.get("guest.kernel") == "debug":
        checked += " && grep -q 'KernelAddressSanitizer initialized' /tmp/log"
        checked += " && grep -q 'debug_locks: *1' /proc/lockdep_stats"
    put = [programs / name for name in names]
    done = vbasim.execute(["sh", "-c", checked], settings, put=put, save_image=save_image)
    assert (done.status, done.stderr.decode()) == (0, "")
    for held in ("pasids", "queues", "attachments", "shared_pages", "channels", "records"):
        assert done.stats[f"driver.{held}"] == 0, held
    if save_image:
        assert_clean(save_image)
    return done


def start_cli(*arguments):
    """Start a command in a process group of its own, as a shell would."""
    # Tests that run in the background ignore Ctrl-C, and their children would too.
    command = ["env", "--default-signal=INT", sys.executable, "-P", "-m", "vbasim"]
    return subprocess.Popen(
        [*command, *map(str, arguments)], stdout=subprocess.DEVNULL, start_new_session=True
    )


def wait_for(condition):
    """Return the condition's first true value. The limit only keeps a fault from hanging CI."""
    for _ in range(6000):
        if value := condition():
            return value
        time.sleep(0.05)
    pytest.fail("it never happened")
