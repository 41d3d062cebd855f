# SPDX-License-Identifier: BSD-3-Clause
"""The release."""

__version__ = "0.1.0"
