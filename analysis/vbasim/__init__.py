# SPDX-License-Identifier: BSD-3-Clause
"""Simulate BypassD and Moneta-D under a real Linux guest.

The names in `__all__` are the whole public interface.
"""

from ._check import Verdict, check
from ._doctor import Check, doctor
from ._errors import InputError, MissingError, RunError, RunTimeoutError, VbasimError
from ._execute import Execution, execute
from ._keys import Key, params
from ._load import load
from ._prepare import prepare
from ._result import Result
from ._run import run
from ._scoreboard.score import Score
from ._sweep import sweep
from ._validate import validate
from ._version import __version__

__all__ = [
    "Check",
    "Execution",
    "InputError",
    "Key",
    "MissingError",
    "Result",
    "RunError",
    "RunTimeoutError",
    "Score",
    "VbasimError",
    "Verdict",
    "__version__",
    "check",
    "doctor",
    "execute",
    "load",
    "params",
    "prepare",
    "run",
    "sweep",
    "validate",
]
