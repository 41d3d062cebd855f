# SPDX-License-Identifier: BSD-3-Clause
"""The `vbasim_check` fixture, which pytest finds wherever vbasim is installed."""

from __future__ import annotations

import warnings
from collections.abc import Callable

import pytest

from vbasim._commands import printing
from vbasim._commands.check import SPEC, Verdict, check_one
from vbasim._commands.sweep import Options
from vbasim._runs.output_folder import OutPath
from vbasim._specs.reader import Axes, Settings, SpecName, resolve

__all__ = ["vbasim_check"]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("vbasim").addoption(
        "--vbasim-update", action="store_true", help="rewrite vbasim_check's baselines"
    )


@pytest.fixture
def vbasim_check(request: pytest.FixtureRequest) -> Callable[..., list[Verdict]]:
    """Return check(baseline, spec=None, settings=None, vary=None), as `vbasim check` for a test.

    `baseline` is a directory, relative to the test's file. Its spec.toml is the default spec.
    """

    def check(
        baseline: OutPath, spec: SpecName = None, settings: Settings = None, vary: Axes = None
    ) -> list[Verdict]:
        __tracebackhide__ = True
        folder = request.path.parent / baseline
        if spec is None and ((folder / SPEC).exists() or not (settings or vary)):
            spec = folder / SPEC
        update = request.config.getoption("vbasim_update")
        resolved = resolve(spec, settings, vary)
        verdicts = check_one(folder, resolved, Options(progress=False), update)
        statuses = {verdict.status for verdict in verdicts}
        if "failed" in statuses:
            advice = "If that is meant, run pytest with --vbasim-update."
            pytest.fail(f"{printing.verdicts(verdicts)}\n{advice}", pytrace=False)
        if statuses == {"skipped"}:
            pytest.skip("; ".join(verdicts[0].lines))
        if "skipped" in statuses:
            warnings.warn(printing.verdicts(verdicts), stacklevel=2)
        return verdicts

    return check
