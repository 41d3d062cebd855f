# SPDX-License-Identifier: BSD-3-Clause
"""What a guest is given: its RAM disk, its drive's contents and its job."""
