# SPDX-License-Identifier: BSD-3-Clause
"""Keys, profiles, and the values of one run with its tenants."""
