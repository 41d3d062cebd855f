# SPDX-License-Identifier: BSD-3-Clause
"""Block traces: their formats, their requests in order, and their place in the workload's file."""
