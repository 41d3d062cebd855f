# SPDX-License-Identifier: BSD-3-Clause
"""Runs the C++ tests of tests/model."""

import re
import subprocess

import pytest


@pytest.mark.parametrize("binary", ["model-tests", "model-tests-sanitized"])
def test_models(programs, binary):
    done = subprocess.run(
        [programs / binary, "--gtest_brief=1"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"PASSED\s+\] [1-9]", done.stdout)
