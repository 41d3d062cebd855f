# SPDX-License-Identifier: BSD-3-Clause
"""Puts each tenant's program behind its virtual machine, its router and its function."""

from vbasim._config.config import Config
from vbasim._config.tenant import Tenant
from vbasim._config.units import PS_PER_NS
from vbasim._config.values import LAYERED, ROUTED
from vbasim._machine import cores, kernels, priorities
from vbasim._machine.guest import initrd
from vbasim._machine.guest.program import Program, built, own_path
from vbasim._machine.virtual import disks, functions, machines, router
from vbasim._machine.virtual.tools import Script, listed


def layered(program: Program, config: Config, tenant: Tenant) -> Program:
    """Return what the real machine runs for a tenant."""
    if not tenant.has(LAYERED):
        return program
    placed = cores.placement(config)
    helpers = placed.helpers[tenant.index]
    program.cores = placed.programs[tenant.index]
    if tenant.has("vm.disk"):
        program = machines.monitor(config, tenant, program, helpers)
    script = _preparation(config, tenant, placed)
    program.preparation = ["/bin/sh", "-c", script.text()]
    program.files |= script.files
    if tenant.has(functions.MIRRORED):
        program.mirror = tenant.drive + tenant.number("ssd.count"), tenant.nsid
    return program


def _preparation(config: Config, tenant: Tenant, placed: cores.Placement) -> Script:
    script, function = Script(), functions.of(tenant)
    idle_ns = config.number("nvmetro.idle_time") // PS_PER_NS
    script.file(initrd.kernel_directory(kernels.of(config)) / "nvmetro.ko")
    script.step("load_router", listed(placed.router or [0]), idle_ns)
    function.set_up(script)
    if tenant.has(ROUTED):
        script.program(built("nvmetro"))
        classifier = script.file(router.classifier(tenant), own_path(tenant, "classifier.o"))
        script.step("volume", classifier, priorities.number(tenant))
        if served := function.program():
            own = placed.helpers[tenant.index][disks.of(tenant).helpers :]
            path = script.program(served, own_path(tenant, "function"))
            script.step("serve", path, listed(own), idle_ns)
    # A process finds its file's blocks in a file system that the kernel has mounted.
    if tenant["vm.disk"] != "nvmetro":
        function.map_device(script)
    if tenant.has("vm.disk"):
        machines.set_up(config, tenant, script)
    else:
        script.step("mount_here")
    return script
