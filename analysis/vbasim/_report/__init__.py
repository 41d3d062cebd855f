# SPDX-License-Identifier: BSD-3-Clause
"""A sweep's findings, plots and page."""
