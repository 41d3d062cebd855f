# SPDX-License-Identifier: BSD-3-Clause
"""All the Python that differs between gem5's releases. The C++ is in hosts/gem5/release.hh.

Each function asks what this gem5 has, and not for its number, so a fork or a later release may
work too. Only `warning` is of use outside gem5.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

TESTED = ("25.1.0.1", "24.0.0.1")


def warning(version: str) -> str | None:
    """Return what to tell the user of a release that is not among the tested ones."""
    if version in TESTED:
        return None
    tested = " and ".join(f"v{each}" for each in TESTED)
    return f"vbasim: warning: gem5 v{version} is untested; the tested releases are {tested}"


def pci_endpoint() -> Any:
    """Return the SimObject that a PCI device derives from. v25.0 brought PciEndpoint."""
    module = import_module("m5.objects.PciDevice")
    return getattr(module, "PciEndpoint", module.PciDevice)


def has_protocol(name: str) -> bool:
    """Say whether the binary has a protocol of Ruby. From v24.1 it can have several."""
    built = import_module("m5.defines").buildEnv
    chosen = {key.upper() for key, value in built.items() if value}
    return {"RUBY", f"RUBY_PROTOCOL_{name.upper()}"} <= chosen


def allow_no_ruby() -> None:
    """The standard library of v24.0 refuses a binary without Ruby, though no Ruby is used."""
    built = import_module("m5.defines").buildEnv
    if not built.get("PROTOCOL"):
        built["PROTOCOL"] = "MI_example"


def make_full_system(board: Any) -> None:
    """Give a board its PC. From v24.1 a board makes a new one whenever it gets a workload."""
    if not board._is_fs:
        board._set_fullsystem(True)
    board._set_fullsystem = lambda _: None


def plug(board: Any, device: Any) -> None:
    """Put a device's registers on the board's PCI bus, which is an object from v25.1."""
    if hasattr(board.pc, "pci_bus"):
        device.upstream = board.pc.pci_host
        device.pio = board.pc.pci_bus.mem_side_ports
    else:
        device.host, device.pci_bus = board.pc.pci_host, 0
        device.pio = board.iobus.mem_side_ports


def use_every_set(hierarchy: Any, line_bytes: int) -> None:
    """The Ruby L1s of v25.1 take a line's size for the first bit of an index, and use one set."""
    for part in hierarchy.descendants():
        if "start_index_bit" in part._params and int(part.start_index_bit) == line_bytes:
            part.start_index_bit = line_bytes.bit_length() - 1


def set_issue_queue(cpu: Any, entries: int) -> None:
    """Size an out-of-order core's issue queue. From v25.1 it may have several."""
    if "instQueues" in cpu._params:
        cpu.instQueues = [import_module("m5.objects").IQUnit(numEntries=entries)]
    else:
        cpu.numIQEntries = entries


def set_branch_predictor(cpu: Any, predictor: Any) -> None:
    """From v25.1 a predictor such as LTAGE is one part of the unit, and not the unit itself."""
    unit = import_module("m5.objects").BranchPredictor
    is_unit = isinstance(predictor, unit)
    cpu.branchPred = predictor if is_unit else unit(conditionalBranchPred=predictor)
