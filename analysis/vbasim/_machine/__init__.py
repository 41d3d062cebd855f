# SPDX-License-Identifier: BSD-3-Clause
"""What is simulated: access paths, workloads, hosts and the guest."""
