# SPDX-License-Identifier: BSD-3-Clause
"""Recipes for Linux, QEMU and fio, each built once into a cache keyed by content."""
