# SPDX-License-Identifier: BSD-3-Clause
"""Measures how fast vbasim simulates. `./vbasim benchmark` runs it."""
