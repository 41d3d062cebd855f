# SPDX-License-Identifier: BSD-3-Clause
"""The kinds of workload that a tenant can run. Each has a file here."""

from vbasim._config.values import Values
from vbasim._machine.parts import discover
from vbasim._machine.workloads.base import Workload

discover(__name__, __path__)


def of(tenant: Values) -> Workload:
    return Workload.of(tenant)
