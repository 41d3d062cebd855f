# SPDX-License-Identifier: BSD-3-Clause
import os

import pytest

from vbasim._base.build import build
from vbasim._base.places import build_directory
from vbasim._runs import attempt

pytest.register_assert_rewrite("support")

# The markers of tests that need the user's own build of something, and the variables that name it.
OUTSIDE = {"gem5": "VBASIM_GEM5", "simplessd": "VBASIM_SIMPLESSD"}


def pytest_configure(config):
    for marker, variable in OUTSIDE.items():
        config.addinivalue_line("markers", f"{marker}: needs the build that {variable} names")


def pytest_collection_modifyitems(items):
    for item in items:
        for marker, variable in OUTSIDE.items():
            if item.get_closest_marker(marker) and not os.environ.get(variable):
                item.add_marker(pytest.mark.skip(reason=f"{variable} is not set"))


@pytest.fixture(scope="session", autouse=True)
def _own_store_of_points(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VBASIM_POINTS", str(tmp_path_factory.mktemp("points")))
        yield


@pytest.fixture
def store(tmp_path, monkeypatch):
    """A store of points that starts empty."""
    monkeypatch.setenv("VBASIM_POINTS", str(tmp_path / "store"))
    return tmp_path / "store"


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


@pytest.fixture
def measured(monkeypatch):
    """The configs that have really been simulated."""
    configs, measure = [], attempt.measure

    def counting(config, *rest, **options):
        configs.append(config)
        return measure(config, *rest, **options)

    monkeypatch.setattr(attempt, "measure", counting)
    return configs
