# SPDX-License-Identifier: BSD-3-Clause
"""The commands, as functions and on the command line."""
