# SPDX-License-Identifier: BSD-3-Clause
"""The default workload: the load generator reads and writes workload.dat."""

from vbasim._machine.guest import initrd
from vbasim._machine.guest.program import Program, built
from vbasim._machine.workloads.base import DEFAULT
from vbasim._machine.workloads.generator import Generator

# The build of the generator that has the engines. It needs further libraries.
_WITH_ENGINES = "pathgen"


class ReadsAndWrites(Generator):
    name = DEFAULT
    drives_engines = True
    has_directions = True

    def targets(self) -> list[str]:
        return [_WITH_ENGINES] if self.path.engine else []

    def program(self) -> Program:
        if self.path.engine:
            return self.program_of(built(_WITH_ENGINES))
        return Program([initrd.LOAD_GENERATOR, *self.arguments()], self_marks=True)

    def bench_arguments(self) -> list[str]:
        return self.arguments(".")
