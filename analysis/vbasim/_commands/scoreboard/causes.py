# SPDX-License-Identifier: BSD-3-Clause
"""A cause of a miss, and the experiment that tests it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from vbasim._commands.scoreboard.aims import Verdict
from vbasim._commands.scoreboard.claim import Point


@dataclass(frozen=True)
class Cause:
    """The experiment runs the row again, with the cause taken away or made up for."""

    words: str
    experiment: str  # completes "With ..."
    change: Callable[[Point], Point]  # of each of the row's points

    def also(self, settings: Point) -> Cause:
        """Return this cause, with an experiment that gives every point some settings as well."""
        return Cause(
            self.words,
            f"{self.experiment}, and {_shown(settings)}",
            lambda point: {**self.change(point), **settings},
        )


def confirms(missed: Verdict, changed: Verdict) -> bool:
    """Say whether an experiment meets the aim, or takes away half of the error or more."""
    if changed.is_met or missed.error is None or changed.error is None:
        return changed.is_met
    return abs(changed.error) <= abs(missed.error) / 2


def _shown(settings: Point) -> str:
    return " and ".join(
        f"`{key}={str(value).lower() if isinstance(value, bool) else value}`"
        for key, value in settings.items()
    )


def setting(words: str, settings: Point) -> Cause:
    """Return a cause whose experiment gives every point some settings."""
    return Cause(words, _shown(settings), lambda point: {**point, **settings})


def on_some(words: str, which: str, is_one: Callable[[Point], bool], settings: Point) -> Cause:
    """The same, for only some points."""
    return Cause(
        words,
        f"{_shown(settings)} on {which}",
        lambda point: {**point, **settings} if is_one(point) else point,
    )
