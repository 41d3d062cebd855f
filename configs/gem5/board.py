# SPDX-License-Identifier: BSD-3-Clause
"""An x86 board with vbasim's IOMMU and drive, from gem5's standard library."""

from __future__ import annotations

import json
import struct
from pathlib import Path
from typing import Any

import m5
from m5.defines import buildEnv

# The standard library refuses a binary that was built without Ruby, though no Ruby is used.
if not buildEnv.get("PROTOCOL"):
    buildEnv["PROTOCOL"] = "MI_example"

from gem5.components.boards.x86_board import X86Board
from gem5.components.cachehierarchies.classic.private_l1_private_l2_walk_cache_hierarchy import (
    PrivateL1PrivateL2WalkCacheHierarchy,
)
from gem5.components.memory.single_channel import SingleChannelDDR4_2400
from gem5.components.processors.cpu_types import CPUTypes
from gem5.components.processors.simple_switchable_processor import SimpleSwitchableProcessor
from gem5.isas import ISA
from m5.objects import Cache, VbaControl, VbaIommu, VbaSsd, X86E820Entry

from vbasim_parameters.hardware import PARAMETERS, gem5_param

_INITRD_ADDRESS = 128 * 2**20
# type_of_loader in the boot parameters, as gem5 places them (Linux's x86 boot protocol).
_LOADER_FIELDS_ADDRESS = 0x90200 + 0x210
# The I/O cache claims the first MiB of the board's PCI window.
_FIRST_BAR_ADDRESS = 0xC0100000
_E820_RESERVED = 2
_JIFFIES_PER_SECOND = 100
_APIC_CLOCK_DIVIDER = 16
_PS_PER_SECOND = 10**12


def read_machine(directory: Path) -> dict[str, Any]:
    """Read what `vbasim prepare` wrote."""
    machine: dict[str, Any] = json.loads((directory / "machine.json").read_text())
    if machine["format"] != 1:
        raise ValueError(f"{directory}: machine.json has the unknown format {machine['format']}")
    if machine["job"]:
        machine["job"] = str(directory / machine["job"])
    return machine


class RootComplexCache(Cache):
    """Makes the drive's DMA coherent. gem5's own I/O cache would limit its bandwidth."""

    size = "16KiB"
    assoc = 8
    tag_latency = 2
    data_latency = 2
    response_latency = 2
    mshrs = 128
    write_buffers = 128
    tgts_per_mshr = 16


class VbaBoard(X86Board):
    """An X86Board with `iommu`, `ssd` and `control`, for a classic cache hierarchy."""

    def _setup_board(self) -> None:
        super()._setup_board()
        self.iommu = VbaIommu()
        self.ssd = VbaSsd(iommu=self.iommu)
        self.control = VbaControl(iommu=self.iommu, drives=[self.ssd])
        for device in (self.iommu, self.ssd, self.control):
            device.host = self.pc.pci_host
            device.pio = self.iobus.mem_side_ports

        memory_bus = self.get_cache_hierarchy().get_cpu_side_port()
        self.root_complex = RootComplexCache(addr_ranges=[self.mem_ranges[0]])
        self.root_complex.mem_side = memory_bus
        self.ssd.dma = self.root_complex.cpu_side
        self.ssd.msi = memory_bus
        # With no cache in its way, the walker keeps no FTE that it was not asked to keep.
        self.iommu.dma = memory_bus
        self.control.dma = self.iobus.cpu_side_ports
        # pcie.round_trip is measured from the CPU, so it covers this bridge.
        self.bridge.delay = "1ns"

        # Linux assigns BARs in the largest gap of the memory map.
        end = self.get_memory().get_size()
        gap = X86E820Entry(addr=end, size=f"{_FIRST_BAR_ADDRESS - end}B", range_type=_E820_RESERVED)
        self.workload.e820_table.gap = gap
        self.workload.e820_table.entries.append(gap)

    def set_parameter(self, key: str, value: object) -> None:
        """Set a model's Param by its vbasim key, such as "pcie.lanes"."""
        if not any(parameter.key == key and not parameter.hosts for parameter in PARAMETERS):
            raise ValueError(f"{key}: is not a parameter of the models in gem5")
        owner, name = gem5_param(key)
        setattr(getattr(self, owner), name, value)

    def set_vbasim_workload(self, machine: dict[str, Any], checkpoint: Path | None = None) -> None:
        """Load the kernel and its RAM disk, and give the devices their inputs."""
        self._set_fullsystem(True)
        self._checkpoint = checkpoint
        self.ssd.image = machine["image"]
        self.control.job = machine["job"]
        for key, value in machine["parameters"].items():
            self.set_parameter(key, value)

        self.workload.object_file = machine["kernel"]
        cores = f"vbasim_cores={self.get_processor().get_num_cores()}"
        arguments = [*machine["kernel_arguments"], *self._clock_arguments(), cores]
        self.workload.command_line = " ".join(arguments)
        # gem5 has no boot loader to announce a RAM disk, so its fields are loaded as a file.
        size = Path(machine["initrd"]).stat().st_size
        fields = Path(m5.options.outdir, "loader-fields.bin")
        fields.write_bytes(struct.pack("<B7xII", 0xFF, _INITRD_ADDRESS, size))
        self.workload.extras = [machine["initrd"], str(fields)]
        self.workload.extras_addrs = [_INITRD_ADDRESS, _LOADER_FIELDS_ADDRESS]

    def _clock_arguments(self) -> list[str]:
        """Tell Linux what its calibration loops would take minutes to find."""
        period_ps = int(self.clk_domain.clock[0].value * _PS_PER_SECOND + 0.5)
        per_jiffy = round(_PS_PER_SECOND / period_ps / _JIFFIES_PER_SECOND)
        return [
            f"tsc_early_khz={round(_PS_PER_SECOND / period_ps / 1000)}",
            f"lpj={per_jiffy}",
            f"lapic_timer_period={per_jiffy // _APIC_CLOCK_DIVIDER}",
            "idle=halt",
        ]


def make_board(machine: dict[str, Any], checkpoint: Path | None = None) -> VbaBoard:
    """Return the default board. It starts on atomic CPUs, and can switch to timed ones."""
    board = VbaBoard(
        clk_freq=f"{machine['clock_hz']}Hz",
        processor=SimpleSwitchableProcessor(
            starting_core_type=CPUTypes.ATOMIC,
            switch_core_type=CPUTypes(machine["cpu"]),
            num_cores=machine["cores"],
            isa=ISA.X86,
        ),
        memory=SingleChannelDDR4_2400(f"{machine['memory_bytes']}B"),
        cache_hierarchy=PrivateL1PrivateL2WalkCacheHierarchy(
            l1d_size="32KiB", l1i_size="32KiB", l2_size="1MiB"
        ),
    )
    board.set_vbasim_workload(machine, checkpoint)
    return board
