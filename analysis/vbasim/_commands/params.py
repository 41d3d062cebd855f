# SPDX-License-Identifier: BSD-3-Clause
"""Lists the keys."""

from vbasim._config import keys
from vbasim._machine import plugins


def params() -> list[keys.Key]:
    """Describe every key, with those of the plug-ins."""
    plugins.load_named()
    return keys.params()
