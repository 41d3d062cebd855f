# SPDX-License-Identifier: BSD-3-Clause
import os

import pytest

from vbasim._base import build
from vbasim._base.places import build_directory
from vbasim._runs import attempt

pytest.register_assert_rewrite("support", "gem5_support")

# The markers of tests that need the user's own build of something, and the variables that name it.
OUTSIDE = {"gem5": "VBASIM_GEM5", "simplessd": "VBASIM_SIMPLESSD"}


# What the first tier runs, as targets of the SConstruct.
FIRST_TIER = ("guest", "vm-kernel", "qemu", "fio", "bench", "tests")


def pytest_addoption(parser):
    parser.addoption(
        "--build-first",
        action="store_true",
        help="build on every core before the tests start, so that none waits for a build",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    if session.config.getoption("build_first") and not hasattr(session.config, "workerinput"):
        build.build(*FIRST_TIER)


def pytest_xdist_auto_num_workers():
    """One worker more than there are cores keeps them busy while a test waits."""
    return len(os.sched_getaffinity(0)) + 1


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # Any worker may take any test, but those that share a module's fixture stay together.
        fixtures = item._fixtureinfo.name2fixturedefs.values()
        if any(definitions[-1].scope == "module" for definitions in fixtures):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
        if item.get_closest_marker("gem5_short"):
            item.add_marker(pytest.mark.gem5)
        for marker, variable in OUTSIDE.items():
            if item.get_closest_marker(marker) and not os.environ.get(variable):
                item.add_marker(pytest.mark.skip(reason=f"{variable} is not set"))


@pytest.fixture(scope="session", autouse=True)
def _points_are_shared(tmp_path_factory, worker_id):
    """The workers share one store of points, which starts empty."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VBASIM_POINTS", str(shared / "points"))
        patch.setenv("VBASIM_TESTS_SHARED", str(shared))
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
