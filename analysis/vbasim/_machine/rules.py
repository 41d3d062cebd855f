# SPDX-License-Identifier: BSD-3-Clause
"""Refuses, before anything boots, settings that are valid alone but not together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from vbasim._base.errors import InputError
from vbasim._config.config import FS_BLOCK, OWN_WORKLOADS, Config
from vbasim._config.keys import ENGINE_PATHS, PARAMETERS
from vbasim._machine import steady, workloads
from vbasim._machine.guest import database, image
from vbasim_parameters.kinds import SIZE

_REQUEST_KEYS = (
    "seed",
    "workload.rw",
    "workload.bs",
    "workload.jobs",
    "workload.iodepth",
    "workload.batch",
    "workload.revoke_at",
    "workload.interval",
    "workload.processes",
    "workload.prime",
    "workload.change_interval",
)
_APP_KEYS = tuple(key for key in PARAMETERS if key.startswith("app."))
_GENERATOR_KEYS = (
    *_REQUEST_KEYS,
    *_APP_KEYS,
    *(key for key in PARAMETERS if key.startswith(("io_uring.", "passthru."))),
    "workload.application",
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
_MOST_WARM_UP = PARAMETERS["workload.warmup_ios"].bounds()[1]
# The most requests that a job can have under way.
_DEPTHS = {"moneta": 65536, "libaio": 4096, "io_uring": 4096, "passthru": 4096, "raw": 63}
_BTREE_FANOUT = 31
_SMALLEST_READ = 512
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
    timed = (*_GENERATOR_KEYS, *OWN_WORKLOADS, *_COMPANIONS, "shim.least_direct")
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
    if config["host"] == "bench" and config["path"] not in ("bypassd", "moneta", "raw"):
        reason = "host=bench has no kernel to time; use bypassd, moneta or raw"
        raise _refuse(config, "path", reason)
    if config["host"] == "qemu" and config["io_uring.sq_poll"]:
        raise _refuse(config, "io_uring.sq_poll", "its thread needs a second core; use host=gem5")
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
        if config["path"] in ENGINE_PATHS and own != "workload.fio":
            raise _refuse(config, "path", f"{own} makes its own calls; use sync for the kernel's")
        others = [key for key in OWN_WORKLOADS if key != own]
        _refuse_changed(config, [*_GENERATOR_KEYS, *others], f"has no effect with {own}")
        _check_jobs(config, own, workloads.check_own(config))
    else:
        _check_application(config)
        _check_engine(config)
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


def _check_engine(config: Config) -> None:
    path, depth = str(config["path"]), config.number("workload.iodepth")
    most = 1 if config["host"] == "bench" and path == "raw" else _DEPTHS.get(path, 1)
    if depth > most:
        reason = f"holds at most {most} on this host" if path in _DEPTHS else "is synchronous"
        raise _refuse(config, "workload.iodepth", f"path={path} {reason}")
    if config.number("workload.ios") < (least := steady.least_requests(config)):
        reason = f"it takes {least} or more to keep workload.iodepth={depth} under way"
        raise _refuse(config, "workload.ios", reason)
    if config.number("workload.batch") > depth:
        raise _refuse(config, "workload.batch", f"is more than workload.iodepth={depth}")


def _check_application(config: Config) -> None:
    name = config.application()
    for owner, keys in database.KEYS.items():
        foreign = {*keys} - {*database.KEYS.get(name or "", ())}
        _refuse_changed(config, foreign, f"needs a workload.application such as {owner}")
    if not name:
        return
    unused = {*_REQUEST_KEYS, "workload.measure", "workload.data", "ssd.image"}
    unused -= {"seed", "workload.jobs", "workload.interval"}
    _refuse_changed(config, unused, f"cannot go with workload.application={name}")
    if name == "btree":
        if config.number("app.records") > (most := _BTREE_FANOUT ** config.number("app.levels")):
            raise _refuse(config, "app.levels", f"so many levels hold at most {most} records")
    elif config["path"] in ENGINE_PATHS:
        raise _refuse(config, "path", f"{name} calls pread and pwrite; use sync or the shim")
    else:
        _check_program(config)
    page = config["app.page_size"]
    least = page if name == "wiredtiger" and isinstance(page, int) else _SMALLEST_READ
    if config.number("ssd.block_size") > least:
        raise _refuse(config, "ssd.block_size", f"{name} would read less than a block")
    if config.number("app.cache_size") > config.number("guest.memory") // 2:
        raise _refuse(config, "app.cache_size", "is more than half of guest.memory")


def _check_generator(config: Config) -> None:
    if config["workload.measure"] == "open":
        _refuse_changed(config, _REQUEST_KEYS, "has no effect with workload.measure=open")
        if config["path"] in ENGINE_PATHS:
            raise _refuse(config, "path", "it has no open() of its own to time; use sync")
    else:
        _refuse_changed(config, ["workload.file_table"], "needs workload.measure=open")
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
    if (warm_up := config.number("workload.warmup_ios")) > _MOST_WARM_UP:
        reason = f"the steady state is {warm_up} requests away, and the limit is {_MOST_WARM_UP}"
        raise _refuse(config, "workload.warmup_ios", reason)
    buffers = size * config.number("workload.iodepth") * config.number("workload.jobs")
    if config["workload.iodepth"] != 1 and buffers > config.number("guest.memory") // 2:
        raise _refuse(config, "workload.iodepth", "the buffers would fill half of guest.memory")
    if config.visitors() and config["workload.revoke_at"] != "never":
        raise _refuse(config, "workload.change_interval", "cannot go with workload.revoke_at")


def _check_jobs(config: Config, key: str, jobs: int) -> None:
    cores = 0 if config["host"] == "bench" else config.number("cpu.cores")
    if config["io_uring.sq_poll"] and 2 * jobs > cores:
        reason = f"{jobs} jobs and their kernel threads need a core each, but cpu.cores={cores}"
        raise _refuse(config, "io_uring.sq_poll", reason)
    if cores and config.visitors() and jobs >= cores:
        reason = f"its process needs a core beside the jobs', but cpu.cores={cores}"
        raise _refuse(config, "workload.change_interval", f"{reason}; use host=gem5 or bench")
    if cores and config.polls() and jobs > cores:
        reason = f"{jobs} jobs that poll need a core each, but cpu.cores={cores}"
        raise _refuse(config, key, f"{reason}; host=gem5 can time several")
    if config.uses_kernel_queues():
        return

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
