# SPDX-License-Identifier: BSD-3-Clause
"""The one declaration of every hardware parameter.

The C++ configuration, gem5's Params, QEMU's properties and the Python package's
validation all derive from it. It needs only the standard library of Python 3.8,
because gem5 embeds it.
"""
