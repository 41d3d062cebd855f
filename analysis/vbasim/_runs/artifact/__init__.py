# SPDX-License-Identifier: BSD-3-Clause
"""One file that holds a result, and all that it takes to measure it again."""
