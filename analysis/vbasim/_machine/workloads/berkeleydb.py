# SPDX-License-Identifier: BSD-3-Clause
"""workload.application=berkeleydb: Moneta-D's transactions on Berkeley DB."""

from vbasim._config.values import GUEST
from vbasim._machine.workloads.cached_database import CachedDatabase
from vbasim_parameters.kinds import Choice
from vbasim_parameters.parameter import Parameter


class BerkeleyDb(CachedDatabase):
    name = "berkeleydb"
    keys = (
        Parameter(
            "app.index",
            Choice(("btree", "hash")),
            "btree",
            "Berkeley DB's access method",
            hosts=GUEST,
        ),
    )
