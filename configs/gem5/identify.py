# SPDX-License-Identifier: BSD-3-Clause
"""Print this gem5's version, and the digest of the vbasim models in it."""

import json

import _m5.core

try:
    from vbasim_parameters.built_with import MODELS
except ImportError:
    MODELS = None

print(json.dumps({"gem5": _m5.core.gem5Version, "models": MODELS}))
