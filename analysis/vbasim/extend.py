# SPDX-License-Identifier: BSD-3-Clause
"""The names with which a plug-in adds an access path or a workload. See docs/extending.md."""

from vbasim._base.errors import InputError, RunError
from vbasim._config.value_kinds import FILE
from vbasim._config.values import GUEST
from vbasim._machine.counts import Count, Stats, at_least, exactly
from vbasim._machine.demand import Demand, Requests
from vbasim._machine.guest.compiler import compiled, compiled_generator
from vbasim._machine.guest.program import Program
from vbasim._machine.paths.base import AccessPath
from vbasim._machine.paths.bypassd import Bypassd
from vbasim._machine.paths.kernel import KernelPath
from vbasim._machine.plugins import load_plugin
from vbasim._machine.workloads.base import Workload
from vbasim._machine.workloads.generator import Generator
from vbasim._results.record import Region
from vbasim._results.timings import Timings
from vbasim_parameters.kinds import COUNT, FLAG, SIZE, TIME, Choice
from vbasim_parameters.parameter import Parameter

__all__ = [
    "COUNT",
    "FILE",
    "FLAG",
    "GUEST",
    "SIZE",
    "TIME",
    "AccessPath",
    "Bypassd",
    "Choice",
    "Count",
    "Demand",
    "Generator",
    "InputError",
    "KernelPath",
    "Parameter",
    "Program",
    "Region",
    "Requests",
    "RunError",
    "Stats",
    "Timings",
    "Workload",
    "at_least",
    "compiled",
    "compiled_generator",
    "exactly",
    "load_plugin",
]
