# SPDX-License-Identifier: BSD-3-Clause
import os

import pytest

from vbasim._build import build
from vbasim._places import build_directory

pytest.register_assert_rewrite("support")

needs_gem5 = pytest.mark.skipif(
    not os.environ.get("VBASIM_GEM5"), reason="VBASIM_GEM5 does not name a gem5 binary"
)


def pytest_configure(config):
    config.addinivalue_line("markers", "gem5: needs the gem5 binary that VBASIM_GEM5 names")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("gem5"):
            item.add_marker(needs_gem5)


@pytest.fixture(scope="session", params=["qemu", pytest.param("gem5", marks=pytest.mark.gem5)])
def host(request):
    """Each full-system host."""
    return request.param


@pytest.fixture(params=["bypassd", "moneta"])
def design(request):
    """The setting for each path that has the shim."""
    return {"path": request.param}


@pytest.fixture(scope="session")
def programs():
    """The directory of the tests' own programs."""
    build("tests")
    return build_directory() / "tests"
