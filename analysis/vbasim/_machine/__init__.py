# SPDX-License-Identifier: BSD-3-Clause
"""What is simulated: access paths, workloads, hosts and the guest.

Importing it declares every key. The hosts import the workloads, and those the paths.
"""

import vbasim._machine.hosts  # noqa: F401
