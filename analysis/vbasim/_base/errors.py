# SPDX-License-Identifier: BSD-3-Clause
"""The errors that vbasim raises."""


class VbasimError(Exception):
    """The base of the others."""


class InputError(VbasimError, ValueError):
    """A spec, key, value or file is wrong. Nothing was simulated."""


class MissingError(VbasimError):
    """A host or a tool is missing, or could not be built."""


class RunError(VbasimError):
    """A simulation failed, or its figures could not be trusted."""


class RunTimeoutError(RunError):
    """The guest stopped making progress."""


class WriteError(RunError):
    """A file could not be written. It ends a sweep, since the next point would fare no better."""
