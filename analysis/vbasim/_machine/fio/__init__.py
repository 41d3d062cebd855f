# SPDX-License-Identifier: BSD-3-Clause
"""A user's fio job: how fio reads it, what the guest runs, and what fio reports."""
