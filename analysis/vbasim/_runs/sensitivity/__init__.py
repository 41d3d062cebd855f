# SPDX-License-Identifier: BSD-3-Clause
"""Finds which keys a figure depends on."""
