# SPDX-License-Identifier: BSD-3-Clause
"""Runs the points of a sweep side by side, keeping each in a directory of its own."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from tqdm import tqdm

from . import _result
from ._config import Config
from ._errors import RunError, RunTimeoutError
from ._hosts import Hosts
from ._measure import measure
from ._result import Result


@dataclass(frozen=True)
class Point:
    """A point that has been tried."""

    config: Config
    status: str  # ok, failed or timeout
    result: Result | None = None
    error: str | None = None

    def mean(self) -> float:
        assert self.result is not None
        return self.result.latency_ns["mean"]


def label(config: Config, keys: Sequence[str]) -> str:
    """Name a point by those of the keys that apply to it."""
    return " ".join(f"{key}={config.text(key)}" for key in keys if config.applies(key))


@dataclass(frozen=True)
class Runner:
    """Runs points under `directory`/points. One that has a result there is not run again."""

    hosts: Hosts
    directory: Path
    varied: Sequence[str]
    workers: int
    progress: bool

    def run(self, configs: Sequence[Config], title: str) -> list[Point]:
        cancelled = Event()
        with (
            tqdm(total=len(configs), desc=title, unit="point", disable=self._no_bar()) as bar,
            ThreadPoolExecutor(self.workers) as pool,
        ):
            futures = [pool.submit(self._run_one, config, cancelled) for config in configs]
            try:
                for done, future in enumerate(as_completed(futures), 1):
                    self._announce(f"{title} {done}/{len(configs)}", future.result())
                    bar.update()
            finally:
                cancelled.set()
                pool.shutdown(cancel_futures=True)
        return [future.result() for future in futures]

    def _no_bar(self) -> bool:
        return not (self.progress and sys.stderr.isatty())

    def _announce(self, position: str, point: Point) -> None:
        if self.progress:
            outcome = (
                f"{point.mean():,.0f} ns" if point.result else f"{point.status}: {point.error}"
            )
            tqdm.write(f"[{position}] {label(point.config, self.varied)}: {outcome}", sys.stderr)

    def _run_one(self, config: Config, cancelled: Event) -> Point:
        directory = self.directory / "points" / config.digest()
        if (directory / _result.FILE).exists():
            return Point(config, "ok", _result.read(directory / _result.FILE))
        try:
            return Point(config, "ok", measure(config, self.hosts, directory, cancelled))
        except RunError as error:
            status = "timeout" if isinstance(error, RunTimeoutError) else "failed"
            return Point(config, status, error=str(error))
