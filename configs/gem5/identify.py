# SPDX-License-Identifier: BSD-3-Clause
"""Print this gem5's version, the digest of the vbasim models in it, and whether it has Ruby."""

import json

import _m5.core

try:
    from vbasim_parameters.built_with import MODELS

    from vbasim_parameters.gem5_release import has_protocol

    held = {"models": MODELS, "ruby": has_protocol("MESI_Two_Level")}
except ImportError:
    held = {"models": None}

print(json.dumps({"gem5": _m5.core.gem5Version, **held}))
