# SPDX-License-Identifier: BSD-3-Clause
"""Tries one point of a sweep, here or on a cluster's node."""

from __future__ import annotations

import dataclasses
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from . import _layout, _points, _store
from ._config import Config
from ._errors import RunTimeoutError, VbasimError, WriteError
from ._files import locked
from ._hosts import Hosts
from ._measure import measure
from ._points import Point
from ._result import Result
from ._writing import remove_plain


@dataclass(frozen=True)
class Attempts:
    """What the points of one sweep share."""

    hosts: Hosts
    directory: Path
    store: Path | None
    trace: bool

    def place(self, config: Config) -> Path:
        return self.directory / _points.place(config)

    def _key(self, config: Config) -> str:
        return _store.key(config, self.hosts.versions(config), traced=self.trace)

    def saved(self, config: Config) -> Point | None:
        return _points.saved(config, self.place(config), self._key(config))

    def run(self, config: Config, cancelled: Event) -> Point:
        """Leave a result or a failure in the point's directory."""
        directory = self.place(config)
        # A cluster's job may have outlived the sweep that this one resumes.
        with locked(directory / _layout.LOCK, cancelled=cancelled):
            try:
                return Point(config, "ok", self._result(config, directory, cancelled))
            except WriteError:
                raise
            except (VbasimError, OSError) as error:
                if cancelled.is_set():
                    raise CancelledError from None
                status = "timeout" if isinstance(error, RunTimeoutError) else "failed"
                point = Point(config, status, error=str(error))
                _points.save_failure(point, directory)
                return point

    def _result(self, config: Config, directory: Path, cancelled: Event) -> Result:
        key = self._key(config)
        if result := _points.sound_result(directory, key):
            return result
        remove_plain(directory / _layout.RESULT)

        def simulate() -> Result:
            measured = measure(config, self.hosts, directory, cancelled, trace=self.trace)
            # It is safe here even if the store then turns out to be full.
            _points.save(measured, directory, key)
            return measured

        if self.store is None:
            return simulate()
        result = _store.recall(self.store / key, directory, simulate, cancelled)
        # The same inputs may lie under other names.
        result = dataclasses.replace(
            result, config=config.exported(), files=self.hosts.files(config)
        )
        _points.save(result, directory, key)
        return result
