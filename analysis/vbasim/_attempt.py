# SPDX-License-Identifier: BSD-3-Clause
"""Tries one point of a sweep, here or on a cluster's node."""

from __future__ import annotations

from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event

from . import _points, _result, _store
from ._config import Config
from ._errors import RunTimeoutError, VbasimError
from ._files import locked
from ._hosts import Hosts
from ._measure import measure
from ._points import Point


@dataclass(frozen=True)
class Attempts:
    """What the points of one sweep share."""

    hosts: Hosts
    directory: Path
    store: Path | None
    trace: bool

    def place(self, config: Config) -> Path:
        return self.directory / _points.place(config)

    def run(self, config: Config, cancelled: Event) -> Point:
        """Leave a result or a failure in the point's directory."""
        directory = self.place(config)
        # A cluster's job may have outlived the sweep that this one resumes.
        with locked(directory / ".lock", cancelled=cancelled):
            try:
                return Point(config, "ok", self._result(config, directory, cancelled))
            except (VbasimError, OSError) as error:
                if cancelled.is_set():
                    raise CancelledError from None
                status = "timeout" if isinstance(error, RunTimeoutError) else "failed"
                point = Point(config, status, error=str(error))
                _points.save_failure(point, directory)
                return point

    def _result(self, config: Config, directory: Path, cancelled: Event) -> _result.Result:
        if (directory / _result.FILE).exists():
            return _result.read(directory / _result.FILE)
        simulate = partial(measure, config, self.hosts, directory, cancelled, trace=self.trace)
        if self.store is None:
            return simulate()
        key = _store.key(config, self.hosts.versions(config), traced=self.trace)
        return _store.recall(self.store / key, config, directory, simulate, cancelled)
