# SPDX-License-Identifier: BSD-3-Clause
"""The keys that a study varies, and the values that each can take around a point."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from vbasim._base.errors import InputError
from vbasim._config import keys
from vbasim._config.config import Config
from vbasim._machine import rules, workloads
from vbasim._machine.workloads.base import owners
from vbasim._machine.workloads.generator_keys import NEEDS
from vbasim._runs.sensitivity.target import BreakEven, Metric
from vbasim._specs import nearby

_ASSUMED = re.compile(r"assum|fitted")


@dataclass(frozen=True)
class Factor:
    """Canonical values. An end that the key cannot move to is its own value."""

    key: str
    value: int
    low: int
    high: int

    def exported(self) -> dict[str, keys.Exported]:
        values = {"value": self.value, "low": self.low, "high": self.high}
        return {name: keys.export(self.key, each) for name, each in values.items()}

    def is_assumed(self) -> bool:
        """Say whether it has a default that is no measurement's."""
        plain = keys.split(self.key)[1]
        is_default = self.value == keys.DEFAULTS[plain]
        return is_default and bool(_ASSUMED.search(keys.PARAMETERS[plain].source))


@dataclass(frozen=True)
class Surroundings:
    base: Config
    target: Metric

    def allows(self, config: Config) -> bool:
        runs = self.target.runs(config)
        try:
            rules.check_effects(runs)
        except InputError:
            return False
        return all(map(nearby.is_allowed, runs))

    def nearest(
        self, config: Config, key: str, wanted: float, room: tuple[float, float]
    ) -> int | None:
        return nearby.nearest([config], key, wanted, room, self.allows)

    def _applies(self, key: str) -> bool:
        name, plain = keys.split(key)
        return any(
            not owners(plain) or type(workloads.of(tenant)) in owners(plain)
            for run in self.target.runs(self.base)
            if run.applies(key)
            for tenant in run.tenants
            if name in ("", tenant.name) and (plain not in NEEDS or NEEDS[plain][1](tenant))
        )

    def _factor(self, key: str, step: float) -> Factor | str:
        """Return the reason if the key cannot be varied."""
        value = self.base[key]
        if isinstance(value, str) or not value:
            return f"is {value}"
        low = self.nearest(self.base, key, value / step, (0, value)) or value
        high = self.nearest(self.base, key, value * step, (value, math.inf)) or value
        return Factor(key, value, low, high) if low < high else "can take no other value nearby"

    def factors(self, chosen: Sequence[str], step: float) -> tuple[list[Factor], dict[str, str]]:
        """Return the chosen keys, or else all, and why any of those cannot be varied."""
        searched = self.target.key if isinstance(self.target, BreakEven) else ""
        every = [key for key, _ in self.base.settings() if keys.split(key)[1] != "seed"]
        for key in chosen:
            if not (keys.is_numeric(key) and self._applies(key)) or key == searched:
                raise InputError(f"{key}: is no numeric key that can be varied for this figure")
        found = {
            key: self._factor(key, step)
            for key in chosen or every
            if keys.is_numeric(key) and key != searched and self._applies(key)
        }
        reasons = {key: each for key, each in found.items() if isinstance(each, str)}
        for key in reasons if chosen else ():
            raise InputError(f"{key}: cannot be varied, as it {reasons[key]}")
        return [each for each in found.values() if isinstance(each, Factor)], reasons
