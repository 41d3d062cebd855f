# SPDX-License-Identifier: BSD-3-Clause
"""Moves the keys together, by SALib's designs, so that their interactions show."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from vbasim._base.errors import RunError
from vbasim._config.config import Config
from vbasim._results.intervals import SUFFIX
from vbasim._runs.probes import Probes
from vbasim._runs.sensitivity.factors import Factor, Surroundings
from vbasim._specs import nearby

# The trajectories of Morris's method, and the base samples of Sobol's.
USUAL_SAMPLES = {"morris": 10, "sobol": 64}

_SEED = 1
_DIGITS = 6
# Ours by SALib's names.
_COLUMNS = {
    "morris": {"mu_star": "mu_star", f"mu_star{SUFFIX}": "mu_star_conf", "sigma": "sigma"},
    "sobol": {
        "first_order": "S1",
        f"first_order{SUFFIX}": "S1_conf",
        "total": "ST",
        f"total{SUFFIX}": "ST_conf",
    },
}


def runs(method: str, keys: int, samples: int) -> int:
    return samples * (keys + (1 if method == "morris" else 2))


def _config(around: Surroundings, factors: Sequence[Factor], logarithms: Iterable[float]) -> Config:
    """Each key takes the nearest value that it can. If some clash, the earlier has its way."""
    wanted = list(zip(factors, map(math.exp, logarithms), strict=True))

    def value(config: Config, factor: Factor, near: float) -> int:
        found = around.nearest(config, factor.key, near, (factor.low - 1, factor.high + 1))
        return factor.value if found is None else found

    alone = {
        f.key: nearby.nearest([], f.key, near, (f.low - 1, f.high + 1)) or f.value
        for f, near in wanted
    }
    if around.allows(config := around.base.replace(alone)):
        return config
    config = around.base
    for factor, near in wanted:
        config = config.replace({factor.key: value(config, factor, near)})
    return config


def indices(
    method: str, around: Surroundings, factors: Sequence[Factor], samples: int, probes: Probes
) -> dict[str, dict[str, Any]]:
    """Return the method's columns for each key. Values are uniform in their logarithm."""
    # SALib takes longer to import than a small run takes.
    from SALib.analyze import morris, sobol  # noqa: PLC0415
    from SALib.sample import morris as morris_design  # noqa: PLC0415
    from SALib.sample import sobol as sobol_design  # noqa: PLC0415

    bounds = [[math.log(factor.low), math.log(factor.high)] for factor in factors]
    problem = {"num_vars": len(factors), "names": [f.key for f in factors], "bounds": bounds}
    if method == "morris":
        design = morris_design.sample(problem, samples, seed=_SEED)
    else:
        design = sobol_design.sample(problem, samples, calc_second_order=False, seed=_SEED)
    configs = [_config(around, factors, row) for row in design]
    figure, *found = around.target.figures([around.base, *configs], probes)
    if lacking := found.count(None):
        raise RunError(
            f"{lacking} of the design's {len(found)} points failed or lack the figure, and "
            f"{method} needs them all; choose fewer keys, or a smaller factor"
        )
    shares = np.array(found, float) / figure
    if not np.ptp(shares):
        return {factor.key: dict.fromkeys(_COLUMNS[method], 0.0) for factor in factors}
    if method == "morris":
        analysis = morris.analyze(problem, design, shares, seed=_SEED)
    else:
        analysis = sobol.analyze(problem, shares, calc_second_order=False, seed=_SEED)
    return {
        factor.key: {
            ours: round(float(analysis[theirs][number]), _DIGITS) + 0.0
            for ours, theirs in _COLUMNS[method].items()
        }
        for number, factor in enumerate(factors)
    }
