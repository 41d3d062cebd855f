# SPDX-License-Identifier: BSD-3-Clause
"""Specs: TOML files, grids of points and named sweeps."""
