# SPDX-License-Identifier: BSD-3-Clause
import subprocess
import sys

from vbasim._build import tool


def cli(*arguments, cwd=None, env=None):
    command = [sys.executable, "-P", "-m", "vbasim", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)


def assert_clean(image):
    done = subprocess.run([tool("e2fsck"), "-fn", image], capture_output=True, check=False)
    assert done.returncode == 0, done.stdout


def debugfs(image, request):
    command = [tool("debugfs"), "-R", request, image]
    return subprocess.run(command, capture_output=True, check=True).stdout
