# SPDX-License-Identifier: BSD-3-Clause
"""The virtual machines: their share of the real one, and the QEMU that runs each inside it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from vbasim._base import debian
from vbasim._config import keys
from vbasim._config.config import Config
from vbasim._config.tenant import Tenant
from vbasim._config.units import MIB
from vbasim._machine import kernels
from vbasim._machine.guest import boot, initrd
from vbasim._machine.guest.program import Program, built
from vbasim._machine.virtual import disks
from vbasim._machine.virtual.disks.base import ONLY_QEMU
from vbasim._machine.virtual.tools import FOLDER, Script, listed
from vbasim_parameters.kinds import TIME
from vbasim_parameters.parameter import Parameter

keys.declare(
    Parameter(
        "vm.exit_time",
        TIME,
        "683ns",
        "The hardware's time for an exit from a virtual machine and the entry after it",
        "2,000 cycles of a 2.93 GHz Xeon X5570: Landau et al., SplitX, WIOV 2011, Table 1",
        limits=("0", "100us"),
        hosts=ONLY_QEMU,
        needs="vm.disk",
    )
)

_HUGE_PAGE = 2 * MIB
# What QEMU and KVM take for a machine, beside its memory.
_MONITOR_BYTES = 64 * MIB
_FIRST_SLOT, _FUNCTIONS_EACH = 0x18, 4
# In the order of their PCI functions. A machine sees the first two under the IDs of the real ones.
_PARTS = ("control", "iommu", "drive")
_PLAIN_IDS = (0xBD03, 0xBD01)
_VIRTUAL_FUNCTION = "1234:bd12"
_FIRMWARE = ("qboot.rom", "linuxboot_dma.bin", "kvmvapic.bin")


def tenants_of(config: Config) -> list[Tenant]:
    """Return the tenants that run in a virtual machine."""
    return [tenant for tenant in config.tenants if tenant.has("vm.disk")]


def _memory(config: Config) -> int:
    return -(-config.number("guest.memory") // _HUGE_PAGE) * _HUGE_PAGE


def further_bytes(config: Config) -> int:
    """Return the memory that the real machine has for them, beside its own guest.memory."""
    return len(tenants_of(config)) * (_memory(config) + _MONITOR_BYTES)


def kernel_arguments(config: Config) -> list[str]:
    """Return what the real machine's kernel needs for them."""
    if not tenants_of(config):
        return []
    return [
        f"hugepages={len(tenants_of(config)) * _memory(config) // _HUGE_PAGE}",
        f"pci-stub.ids={_VIRTUAL_FUNCTION}",
        # Our drive's DMA can raise no interrupt, so there is none to remap.
        "vfio_iommu_type1.allow_unsafe_interrupts=1",
    ]


def _functions(config: Config, tenant: Tenant) -> dict[str, str]:
    """Return the slot and the function of each part that a tenant's machine is given."""
    first = tenants_of(config).index(tenant) * _FUNCTIONS_EACH
    parts = _PARTS if disks.of(tenant).has_function else _PARTS[:-1]
    return {
        part: f"{_FIRST_SLOT + number // 8:02x}.{number % 8}"
        for number, part in enumerate(parts, first)
    }


def devices(config: Config) -> Iterator[str]:
    """Yield each -device that the simulator has for them (src/hosts/qemu/devices.c)."""
    for tenant in tenants_of(config):
        whose = f"tenant={tenant.index},drive={tenant.drive},nsid={tenant.nsid}"
        for part, address in _functions(config, tenant).items():
            yield f"vbasim-vm,addr={address},multifunction=on,part={part},{whose}"


def _addresses(config: Config, tenant: Tenant) -> list[str]:
    return [f"0000:00:{address}" for address in _functions(config, tenant).values()]


def set_up(config: Config, tenant: Tenant, script: Script) -> None:
    """Add the steps that come before a tenant's machine starts."""
    script.step("machine", _memory(config), *_addresses(config, tenant))
    disks.of(tenant).set_up(script)


def monitor(config: Config, tenant: Tenant, program: Program, helpers: Sequence[int]) -> Program:
    """Return the program that runs a tenant's own in a machine, which has that one's cores."""
    disk, cores, addresses = disks.of(tenant), program.cores, _addresses(config, tenant)
    script, kernel = Script(), kernels.of(config)
    script.lines.append(f"VBASIM_FUNCTION={addresses[-1]}")
    script.step("pin", listed(helpers[: disk.helpers] or cores), *cores)
    for name in _FIRMWARE:
        script.file(debian.file(f"/usr/share/qemu/{name}"))
    arguments = [*boot.arguments(config, len(cores)), *boot.on_qemu(config, len(cores))]
    # The time stamp counter is then the machine's clock, as it is the real one's.
    arguments += ["quiet", "panic_on_warn=1", "no-kvmclock", "vbasim_vm=1"]
    arguments += [f"vbasim_disk={disk.device}"] * bool(disk.device)
    memory = f"size={_memory(config)},mem-path=/run/vm/memory/{tenant.index},share=on,prealloc=on"
    options = {
        "-name": "debug-threads=on",
        "-accel": "kvm",
        "-machine": f"{boot.MACHINE},memory-backend=ram",
        "-object": f"memory-backend-file,id=ram,{memory}",
        "-m": f"{_memory(config) // MIB}M",
        "-cpu": "host",
        "-smp": f"sockets=1,cores={len(cores)}",
        "-L": FOLDER,
        "-bios": _FIRMWARE[0],
        "-display": "none",
        "-serial": "file:/dev/stdout",
        "-chardev": "socket,id=monitor,fd=3",
        "-kernel": script.file(initrd.kernel_directory(kernel) / "bzImage"),
        "-initrd": script.file(initrd.ensure(kernel)),
        "-append": " ".join(arguments),
    }
    windows = zip(addresses, _PLAIN_IDS, strict=False)
    added = [f"vfio-pci,host={address},x-pci-device-id={plain}" for address, plain in windows]
    added += ["virtio-serial-pci,max_ports=1", "virtconsole,chardev=monitor"]
    command = [
        *(script.program(built("vm-monitor")), f"/run/vm/console.{tenant.index}", script.text()),
        script.program(debian.file("/usr/bin/qemu-system-x86_64")),
        *("-nodefaults", "-no-user-config", "-no-reboot"),
        *(word for option in options.items() for word in option),
        *(word for device in added for word in ("-device", device)),
        *disk.options(addresses[-1]),
    ]
    outer = Program(
        command,
        files=script.files,
        self_marks=True,
        is_background=program.is_background,
        cores=[*cores, *helpers[: disk.helpers]] if cores else (),
        priority=program.priority,
        place=program.place,
        inner=program,
    )
    program.cores, program.place = (), (0, disk.nsid())
    return outer
