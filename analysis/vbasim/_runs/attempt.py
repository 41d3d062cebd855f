# SPDX-License-Identifier: BSD-3-Clause
"""Tries one point of a sweep, here or on a cluster's node."""

from __future__ import annotations

import dataclasses
import traceback
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from vbasim._base.errors import RunTimeoutError, VbasimError, WriteError
from vbasim._base.files import locked
from vbasim._base.writing import remove_plain
from vbasim._config.config import Config
from vbasim._machine.simulators import Simulators
from vbasim._results import layout, point_folder
from vbasim._results.point_folder import Point
from vbasim._results.result_file import Result
from vbasim._runs import identity, point_store
from vbasim._runs.measure import measure


@dataclass(frozen=True)
class Attempts:
    """What the points of one sweep share."""

    simulators: Simulators
    directory: Path
    store: Path | None
    trace: bool

    def place(self, config: Config) -> Path:
        return self.directory / point_folder.place(config)

    def _key(self, config: Config) -> str:
        return identity.key(config, self.simulators, traced=self.trace)

    def saved(self, config: Config) -> Point | None:
        return point_folder.saved(config, self.place(config), self._key(config))

    def run(self, config: Config, cancelled: Event) -> Point:
        """Leave a result or a failure in the point's directory."""
        directory = self.place(config)
        # A cluster's job may have outlived the sweep that this one resumes.
        with locked(directory / layout.LOCK, cancelled=cancelled):
            try:
                return Point(config, "ok", self._result(config, directory, cancelled))
            except (WriteError, CancelledError):
                raise
            except Exception as error:
                if cancelled.is_set():
                    raise CancelledError from None
                status = "timeout" if isinstance(error, RunTimeoutError) else "failed"
                # Output that nobody foresaw must not cost a sweep its other points.
                is_foreseen = isinstance(error, VbasimError | OSError)
                said = str(error) if is_foreseen else traceback.format_exc()
                point = Point(config, status, error=said)
                point_folder.save_failure(point, directory)
                return point

    def _result(self, config: Config, directory: Path, cancelled: Event) -> Result:
        key = self._key(config)
        if result := point_folder.sound_result(directory, key):
            return result
        remove_plain(directory / layout.RESULT)

        def simulate() -> Result:
            measured = measure(config, self.simulators, directory, cancelled, trace=self.trace)
            # It is safe here even if the store then turns out to be full.
            point_folder.save(measured, directory, key)
            return measured

        if self.store is None:
            return simulate()
        result = point_store.recall(self.store / key, directory, simulate, cancelled)
        # The same inputs may lie under other names, and another release may have measured them.
        result = dataclasses.replace(
            result,
            config={
                key: result.config.get(key, value) if config[key] == "auto" else value
                for key, value in config.exported().items()
            },
            files=self.simulators.files(config),
            versions=self.simulators.versions(config),
        )
        point_folder.save(result, directory, key)
        return result
