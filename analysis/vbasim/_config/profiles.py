# SPDX-License-Identifier: BSD-3-Clause
"""Drives other than the default one, each a file of values under configs/profiles."""

import tomllib
from functools import cache

from vbasim._config.keys import PARAMETERS, PROFILES
from vbasim_parameters.kinds import Value


@cache
def defaults(profile: Value) -> dict[str, Value]:
    """Return the canonical values that a profile puts in place of the keys' own defaults."""
    if profile not in PROFILES:
        return {}
    groups = tomllib.loads(PROFILES[str(profile)].read_text(encoding="utf-8"))
    given = {f"{group}.{name}": v for group, table in groups.items() for name, v in table.items()}
    return {key: PARAMETERS[key].parse(value) for key, value in given.items()}
