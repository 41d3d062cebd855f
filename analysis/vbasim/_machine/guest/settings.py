# SPDX-License-Identifier: BSD-3-Clause
"""Keys for our programs, as workloads/support.h reads them."""

from vbasim._config.config import Config
from vbasim._config.keys import PARAMETERS


def settings(config: Config, *prefixes: str) -> list[str]:
    """Return an entry of the environment for each key that starts so. A keyword reads as 0."""
    values = {key: config[key] for key in PARAMETERS if key.startswith(prefixes)}
    return [f"{key}={v if isinstance(v, str) else int(v)}" for key, v in values.items()]
