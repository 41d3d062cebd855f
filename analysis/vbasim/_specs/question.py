# SPDX-License-Identifier: BSD-3-Clause
"""What a sweep is asked: at which value of a key two paths are level on a metric."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from vbasim._base.errors import InputError
from vbasim._config import keys
from vbasim._config.config import Config
from vbasim._config.value_kinds import VARIABLES
from vbasim._config.values import TRANSLATION_LATENCY
from vbasim._results import metrics

DEFAULT_METRIC = "latency_mean_ns"


@dataclass(frozen=True)
class Question:
    """A field is empty if the user has not given it."""

    break_even: str = ""
    metric: str = ""

    @classmethod
    def of(cls, break_even: object, metric: object) -> Question:
        """Check what a user has written."""
        if not all(isinstance(word, str | None) for word in (break_even, metric)):
            raise InputError("break_even and metric: each must be a name")
        if break_even and not keys.is_numeric(str(break_even)):
            raise InputError(f"break_even={break_even}: the key's values are not numbers")
        return cls(str(break_even or ""), str(metric or ""))

    def overlaid(self, other: Question) -> Question:
        return Question(other.break_even or self.break_even, other.metric or self.metric)

    def is_given(self) -> bool:
        return bool(self.break_even or self.metric)

    def key(self) -> str:
        return self.break_even or TRANSLATION_LATENCY

    def figure(self) -> str:
        return self.metric or DEFAULT_METRIC

    def check_metric(self, configs: Sequence[Config]) -> None:
        """Refuse a metric that none of the points could have."""
        tenants = [tenant for config in configs for tenant in config.tenants]
        own = {name for each in tenants for name in VARIABLES.mapping(each["workload.metrics"])}
        metrics.check(self.figure(), own)
