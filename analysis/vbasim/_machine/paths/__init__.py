# SPDX-License-Identifier: BSD-3-Clause
"""The access paths, by which a tenant's requests reach the drive. Each has a file here."""

from vbasim._config.values import Values
from vbasim._machine.parts import discover
from vbasim._machine.paths.base import AccessPath

discover(__name__, __path__)


def of(tenant: Values) -> AccessPath:
    return AccessPath.known[str(tenant["path"])](tenant)
