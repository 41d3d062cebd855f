# SPDX-License-Identifier: BSD-3-Clause
"""Refuses, before anything boots, settings that are valid alone but not together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from vbasim_parameters.kinds import SIZE

from . import _workloads
from ._config import FS_BLOCK, OWN_WORKLOADS, Config
from ._errors import InputError
from ._guest import image
from ._keys import PARAMETERS

_REQUEST_KEYS = (
    "seed",
    "workload.rw",
    "workload.bs",
    "workload.jobs",
    "workload.iodepth",
    "workload.revoke_at",
    "workload.interval",
    "workload.processes",
    "workload.prime",
    "workload.change_interval",
)
_GENERATOR_KEYS = (
    *_REQUEST_KEYS,
    "workload.ios",
    "workload.warmup_ios",
    "workload.measure",
    "workload.file_table",
)
_COMPANIONS = {"workload.paced": "workload.replay", "workload.put": "workload.program"}
_NEW_IMAGE_KEYS = (
    "workload.data",
    "workload.extents",
    "workload.extent_layout",
    "workload.prime",
    "ssd.free_space",
)
_SAMPLE_BYTES = 8
# Of Moneta-D's command word, beside the two flags.
_COMMAND_BITS = 62


def _refuse(config: Config, key: str, reason: str) -> InputError:
    return InputError(f"{key}={config.text(key)}: {reason}")


def _refuse_changed(config: Config, keys: Iterable[str], reason: str) -> None:
    for key in config.changed():
        if key in keys:
            raise _refuse(config, key, reason)


def check_effects(configs: Sequence[Config]) -> None:
    """Refuse a setting that none of the hosts or drives in use would take notice of."""
    hosts = {config["host"] for config in configs}
    loaded = {bool(config.media) for config in configs}
    for config in configs:
        for key in config.chosen():
            if key == "ssd.config" and True not in loaded:
                raise _refuse(config, key, "has an effect only with ssd.profile=simplessd")
            if key.startswith("media.") and False not in loaded:
                raise _refuse(config, key, "is for the built-in media; ssd.config describes these")
            only = PARAMETERS[key].hosts
            if only and hosts.isdisjoint(only):
                raise _refuse(config, key, f"has an effect only with host={' or '.join(only)}")


def check_execution(config: Config) -> None:
    """Check the settings for running a program of the user's."""
    check_effects([config])
    if config["host"] == "bench":
        raise _refuse(config, "host", "it has no guest to run a program in")
    timed = (*_GENERATOR_KEYS, *OWN_WORKLOADS, *_COMPANIONS)
    _refuse_changed(config, timed, "has no effect on a program")
    _check_program(config)
    _check_machine(config)


def _check_program(config: Config) -> None:
    if config["path"] == "moneta":
        reason = "the kernel could not take blocks back, which could damage the program's files"
        _refuse_changed(config, ["moneta.checking"], reason)


def check_measurement(config: Config) -> None:
    """Check the settings for a timed run."""
    _check_machine(config)
    if config["host"] == "bench" and not config.has_shim():
        raise _refuse(config, "path", "host=bench has no kernel to time; use bypassd or moneta")
    if config["host"] == "qemu" and config["cpu.cores"] != 1:
        raise _refuse(config, "cpu.cores", "host=qemu can time only one core; use host=gem5")
    _refuse_changed(config, ["guest.kernel"], "its times would mean nothing; use it with exec")
    own = config.own_workload()
    for key, needed in _COMPANIONS.items():
        if own != needed:
            _refuse_changed(config, [key], f"needs {needed}")
    if own == "workload.program":
        _check_program(config)
    if own:
        others = [key for key in OWN_WORKLOADS if key != own]
        _refuse_changed(config, [*_GENERATOR_KEYS, *others], f"has no effect with {own}")
        _check_jobs(config, own, _workloads.check_own(config))
    else:
        _check_generator(config)
        _check_jobs(config, "workload.jobs", config.number("workload.jobs"))


def _check_machine(config: Config) -> None:
    for key, value in config.media.shape.items() if config.media else ():
        if config[key] != value:
            reason = f"follows from ssd.config, which makes it {PARAMETERS[key].show(value)}"
            raise _refuse(config, key, reason)
    if config.number("guest.memory") % 2**20:
        raise _refuse(config, "guest.memory", "is not a whole number of MiB")
    if config.number("ssd.capacity") % FS_BLOCK:
        raise _refuse(config, "ssd.capacity", "is not a multiple of 4KiB")
    largest = 2**_COMMAND_BITS // config.number("moneta.buffer_size")
    if config["path"] == "moneta" and config.number("ssd.capacity") > largest:
        reason = (
            f"with moneta.buffer_size={config.text('moneta.buffer_size')}, the command word "
            f"can address {SIZE.show(largest)}"
        )
        raise _refuse(config, "ssd.capacity", reason)
    if config["ssd.image"]:
        _refuse_changed(config, _NEW_IMAGE_KEYS, "has no effect with ssd.image")
        needed = Path(str(config["ssd.image"])).stat().st_size
    else:
        fewest, most = config.fewest_extents(), config.file_blocks()
        if not fewest <= config.extents() <= most:
            reason = f"a file of {config.text('workload.file_size')} has {fewest} to {most}"
            raise _refuse(config, "workload.extents", reason)
        on_bench = (most + config.extents()) * FS_BLOCK
        needed = on_bench if config["host"] == "bench" else image.size(config)
    if needed > config.number("ssd.capacity"):
        reason = (
            f"the drive must hold {needed} bytes (ssd.image, or workload.file_size and "
            "ssd.free_space with the file system around them)"
        )
        raise _refuse(config, "ssd.capacity", reason)


def _check_generator(config: Config) -> None:
    if config["workload.measure"] == "open":
        _refuse_changed(config, _REQUEST_KEYS, "has no effect with workload.measure=open")
    else:
        _refuse_changed(config, ["workload.file_table"], "needs workload.measure=open")
    if config["workload.iodepth"] != 1 and config["path"] != "moneta":
        raise _refuse(config, "workload.iodepth", f"path={config['path']} is synchronous")
    size = config.number("workload.bs")
    if size % config.number("ssd.block_size"):
        reason = f"is not a multiple of ssd.block_size={config.text('ssd.block_size')}"
        raise _refuse(config, "workload.bs", reason)
    # A channel's commands are not NVMe's, and the shim makes as many as a request needs.
    limits = () if config["path"] == "moneta" else ("ssd.max_transfer",)
    for limit in (*limits, "workload.file_size"):
        if size > config.number(limit):
            raise _refuse(config, "workload.bs", f"is more than {limit}={config.text(limit)}")
    samples = config.number("workload.ios") * config.number("workload.jobs") * _SAMPLE_BYTES
    samples *= 1 if config["workload.interval"] == "none" else 2
    if config["host"] != "bench" and samples > config.number("guest.memory") // 2:
        raise _refuse(config, "workload.ios", "the latencies would fill half of guest.memory")
    buffers = size * config.number("workload.iodepth") * config.number("workload.jobs")
    if config["workload.iodepth"] != 1 and buffers > config.number("guest.memory") // 2:
        raise _refuse(config, "workload.iodepth", "the buffers would fill half of guest.memory")
    if config.visitors() and config["workload.revoke_at"] != "never":
        raise _refuse(config, "workload.change_interval", "cannot go with workload.revoke_at")


def _check_jobs(config: Config, key: str, jobs: int) -> None:
    if not config.has_shim():
        return
    cores = 0 if config["host"] == "bench" else config.number("cpu.cores")
    if cores and config.visitors() and jobs >= cores:
        reason = f"its process needs a core beside the jobs', but cpu.cores={cores}"
        raise _refuse(config, "workload.change_interval", f"{reason}; use host=gem5 or bench")
    if cores and config.polls() and jobs > cores:
        reason = f"{jobs} jobs that poll need a core each, but cpu.cores={cores}"
        raise _refuse(config, key, f"{reason}; host=gem5 can time several")

    processes = (jobs if config["workload.processes"] else 1) + config.visitors()
    if config["path"] == "moneta":
        if processes > config.number("moneta.channels"):
            raise _refuse(config, "moneta.channels", f"{processes} processes need one each")
        return
    if processes >= config.number("iommu.pasids"):
        raise _refuse(config, "iommu.pasids", f"{processes} processes need one each, beside 0")
    kernel = cores + 1 if cores else 0
    if (queues := jobs + config.visitors()) + kernel > config.number("ssd.queues"):
        raise _refuse(
            config, "ssd.queues", f"Linux takes {kernel}, and {queues} jobs need a queue each"
        )
