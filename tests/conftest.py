# SPDX-License-Identifier: BSD-3-Clause
import os

import pytest

from vbasim._base import build
from vbasim._base.places import build_directory
from vbasim._runs import attempt

pytest.register_assert_rewrite("support")

# The markers of tests that need the user's own build of something, and the variables that name it.
OUTSIDE = {"gem5": "VBASIM_GEM5", "simplessd": "VBASIM_SIMPLESSD"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("gem5_short"):
            item.add_marker(pytest.mark.gem5)
        for marker, variable in OUTSIDE.items():
            if item.get_closest_marker(marker) and not os.environ.get(variable):
                item.add_marker(pytest.mark.skip(reason=f"{variable} is not set"))


@pytest.fixture(scope="session", autouse=True)
def _own_store_of_points(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VBASIM_POINTS", str(tmp_path_factory.mktemp("points")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _each_target_is_built_once():
    """The sources do not change while the tests run, so SCons is asked once for each target."""
    built, run_scons = set(), build._run_scons

    def once(targets):
        # Some tests name another checkout, cache or source tree.
        chosen = [item for item in os.environ.items() if build._is_tree(item[0])]
        place = build.ROOT, build.build_directory(), build.cache_directory(), *sorted(chosen)
        wanted = {(place, target) for target in targets}
        if not wanted <= built or "compile-commands" in targets:
            run_scons(targets)
            built.update(wanted)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "_run_scons", once)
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
    build.build("tests")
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
