# SPDX-License-Identifier: BSD-3-Clause
"""Errors, units, files, the cache's places and the build."""
