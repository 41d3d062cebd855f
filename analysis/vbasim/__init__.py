# SPDX-License-Identifier: BSD-3-Clause
"""Simulate BypassD and Moneta-D under a real Linux guest.

The public interface is the names in `__all__`, and for plug-ins those of `vbasim.extend`.
"""

from vbasim._base.errors import InputError, MissingError, RunError, RunTimeoutError, VbasimError
from vbasim._base.version import __version__
from vbasim._commands.check import Verdict, check
from vbasim._commands.doctor import Check, doctor
from vbasim._commands.execute import Execution, execute
from vbasim._commands.export import export
from vbasim._commands.params import params
from vbasim._commands.plot import crossovers, plot
from vbasim._commands.prepare import prepare
from vbasim._commands.reproduce import Reproduction, reproduce
from vbasim._commands.run import run
from vbasim._commands.sensitivity import sensitivity
from vbasim._commands.sweep import sweep
from vbasim._commands.validate import validate
from vbasim._config.keys import Key
from vbasim._results.load import load
from vbasim._results.result_file import Result
from vbasim._results.score import Score

__all__ = [
    "Check",
    "Execution",
    "InputError",
    "Key",
    "MissingError",
    "Reproduction",
    "Result",
    "RunError",
    "RunTimeoutError",
    "Score",
    "VbasimError",
    "Verdict",
    "__version__",
    "check",
    "crossovers",
    "doctor",
    "execute",
    "export",
    "load",
    "params",
    "plot",
    "prepare",
    "reproduce",
    "run",
    "sensitivity",
    "sweep",
    "validate",
]
