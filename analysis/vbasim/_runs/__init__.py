# SPDX-License-Identifier: BSD-3-Clause
"""One point, the store of finished points, and the local and Slurm runners."""
