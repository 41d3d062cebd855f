# SPDX-License-Identifier: BSD-3-Clause
"""The saved formats, and their readers."""
