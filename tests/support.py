# SPDX-License-Identifier: BSD-3-Clause
import json
import subprocess
import sys

import pytest

import vbasim
from vbasim._build import tool
from vbasim._places import ROOT

SMALL = {"workload.file_size": "1M", "ssd.free_space": 0}

_KERNEL_TROUBLE = "WARNING|BUG|INFO:|Call Trace|bad pmd|EXT4-fs (error|warning)|I.O error"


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


def beside_baseline(out, name):
    """Each result of a committed gem5 sweep, with that of the same point of the sweep in `out`."""
    old, new = (
        json.loads((folder / "sweep.json").read_text())["points"]
        for folder in (ROOT / "baselines/gem5" / name, out)
    )
    assert [point["values"] for point in old] == [point["values"] for point in new]
    return [(was["result"], now["result"]) for was, now in zip(old, new, strict=True)]


def assert_repeats_baseline(out, name):
    # No two people's builds of gem5 or SimpleSSD have the same digest.
    built = {"binary": "", "media": ""}
    for was, now in beside_baseline(out, name):
        if was["versions"] | built == now["versions"] | built:
            assert (now["latency_ns"], now["stats"]) == (was["latency_ns"], was["stats"])
        assert now["latency_ns"]["mean"] == pytest.approx(was["latency_ns"]["mean"], rel=0.03)
