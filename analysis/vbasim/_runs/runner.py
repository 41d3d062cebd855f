# SPDX-License-Identifier: BSD-3-Clause
"""Has a sweep's unfinished points run, and shows its progress."""

from __future__ import annotations

import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from tqdm import tqdm

from vbasim._base.errors import InputError
from vbasim._config.config import Config
from vbasim._results import layout, point_folder
from vbasim._results.point_folder import Point
from vbasim._runs import local_runner, slurm_runner
from vbasim._runs.attempt import Attempts
from vbasim._runs.output_folder import Folder


def check_workers(workers: int | None) -> None:
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")


@dataclass(frozen=True)
class Runner:
    """A point that has a sound result is not run again. One that failed is."""

    folder: Folder
    attempts: Attempts
    varied: Sequence[str] | None
    workers: int | None
    progress: bool
    slurm: Mapping[str, object] | None

    def run(self, configs: Sequence[Config], title: str) -> list[Point]:
        known: dict[str, Point] = {}
        self.folder.reserve([point_folder.place(config) for config in configs])
        for config in configs:
            (self.attempts.place(config) / layout.FAILURE).unlink(missing_ok=True)
            if point := self.attempts.saved(config):
                known[config.digest()] = point
        if known:
            self._say(f"[{title} {len(known)}/{len(configs)}] kept from before")
        if left := [config for config in configs if config.digest() not in known]:
            known |= {point.config.digest(): point for point in self._run(left, len(known), title)}
        return [known[config.digest()] for config in configs]

    def _run(self, configs: Sequence[Config], kept: int, title: str) -> list[Point]:
        if self.slurm is None:
            ending = local_runner.run(self.attempts, configs, self.workers)
        else:
            ending = slurm_runner.run(self.folder, self.attempts, configs, self.workers, self.slurm)
        total, started = kept + len(configs), time.monotonic()
        has_bar = self.progress and sys.stderr.isatty()
        points: list[Point] = []
        with (
            tqdm(total=total, initial=kept, desc=title, unit="point", disable=not has_bar) as bar,
            closing(ending),
        ):
            for point in ending:
                points.append(point)
                bar.update()
                seconds = (time.monotonic() - started) * (len(configs) / len(points) - 1)
                left = "" if has_bar or not seconds else f", {tqdm.format_interval(seconds)} left"
                outcome = (
                    f"{point.mean():,.0f} ns" if point.result else f"{point.status}: {point.error}"
                )
                name = point_folder.label(point.config, self.varied)
                self._say(f"[{title} {kept + len(points)}/{total}{left}] {name}: {outcome}")
        return points

    def _say(self, line: str) -> None:
        if self.progress:
            tqdm.write(line, sys.stderr)
