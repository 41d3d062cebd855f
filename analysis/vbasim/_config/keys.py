# SPDX-License-Identifier: BSD-3-Clause
"""Every key: the models' parameters, and those that describe a run."""

from __future__ import annotations

import difflib
from dataclasses import dataclass

from vbasim._base.errors import InputError
from vbasim._base.places import ROOT
from vbasim._config.value_kinds import (
    COMMAND,
    DIRECTORY,
    DRIVE_CONFIG,
    DRIVE_CONFIGS,
    FILE,
    FILES,
    PATTERNS,
)
from vbasim_parameters import hardware
from vbasim_parameters.kinds import COUNT, FLAG, FREQUENCY, SIZE, TIME, Choice
from vbasim_parameters.parameter import Parameter

SHIM_PATHS = ("bypassd", "moneta", "mediated")
# Our programs drive these through workloads/engines, and can keep several requests under way.
ENGINE_PATHS = ("libaio", "io_uring", "passthru", "raw")
# These use the queues of Linux's own driver.
KERNEL_PATHS = ("sync", "libaio", "io_uring", "passthru")
PROFILES = {path.stem: path for path in sorted((ROOT / "configs/profiles").glob("*.toml"))}

_URING = ("io_uring", "passthru")
_MEDIATED = ("mediated",)
_MONETA = ("moneta",)
_GUESTS = ("qemu", "gem5")

_RUN_PARAMETERS = (
    Parameter("host", Choice(("qemu", "gem5", "bench")), "qemu", "The simulator"),
    Parameter(
        "path",
        Choice(("bypassd", "moneta", "sync", *ENGINE_PATHS, "mediated")),
        "bypassd",
        "How requests reach the drive",
    ),
    Parameter("seed", COUNT, "1", "Seeds the workload's offsets", limits=("0", "4294967295")),
    Parameter(
        "workload.rw",
        Choice(("randread", "randwrite", "randrw", "read", "write", "rw")),
        "randread",
        "The pattern, as in fio; the mixed ones are half reads",
    ),
    Parameter("workload.bs", SIZE, "4KiB", "Bytes per request", limits=("512", "2MiB")),
    Parameter("workload.jobs", COUNT, "1", "Jobs, sharing one file", limits=("1", "256")),
    Parameter(
        "workload.processes",
        FLAG,
        "false",
        "Each job is a process that opens the file, and not a thread",
    ),
    Parameter(
        "workload.iodepth",
        COUNT,
        "1",
        "Requests in flight per job, on an asynchronous path or by path=moneta's own calls",
        limits=("1", "65536"),
    ),
    Parameter(
        "workload.batch",
        COUNT,
        "1",
        "Requests that a job submits at once, and the room that it waits for",
        limits=("1", "65536"),
        hosts=_GUESTS,
        paths=ENGINE_PATHS,
    ),
    Parameter(
        "workload.ios",
        COUNT,
        "auto",
        "Measured requests per job; auto is 1,000, or more for a deep queue or WiredTiger",
        limits=("1", "100000000"),
        keyword="auto",
    ),
    Parameter(
        "workload.warmup_ios",
        COUNT,
        "auto",
        "Requests per job before the measurement; auto is 200, or as many as fill the caches",
        limits=("0", "100000000"),
        keyword="auto",
    ),
    Parameter(
        "workload.file_size",
        SIZE,
        "1GiB",
        "Size of workload.dat, which reads as zeros",
        "the BypassD authors' fio jobs",
        limits=("4KiB", "1TiB"),
    ),
    Parameter(
        "workload.extents",
        COUNT,
        "fewest",
        "Extents of workload.dat, all equal; ext4 needs one per 128 MiB",
        limits=("1", "1048576"),
        keyword="fewest",
    ),
    Parameter(
        "workload.extent_layout",
        Choice(("scattered", "adjacent")),
        "scattered",
        "The extents lie a block apart, or side by side in reverse order",
    ),
    Parameter(
        "workload.prime",
        FLAG,
        "false",
        "Before the warm-up, each process reads from every extent",
    ),
    Parameter(
        "workload.change_interval",
        TIME,
        "never",
        "This often, a further process opens the file, reads a block and closes it",
        limits=("1us", "1000s"),
        keyword="never",
        paths=SHIM_PATHS,
    ),
    Parameter(
        "workload.measure",
        Choice(("requests", "open")),
        "requests",
        "What is timed: reads and writes, or open() with the shim's fmap()",
        hosts=_GUESTS,
    ),
    Parameter(
        "workload.file_table",
        Choice(("warm", "cold")),
        "warm",
        "With workload.measure=open, whether each fmap() finds the file's table or builds it",
        hosts=_GUESTS,
        paths=hardware.VBA_PATHS,
    ),
    Parameter(
        "workload.revoke_at",
        TIME,
        "never",
        "Time into the measurement at which another process opens the file through the kernel",
        limits=("1us", "1000s"),
        keyword="never",
        hosts=_GUESTS,
        paths=SHIM_PATHS,
    ),
    Parameter(
        "workload.interval",
        TIME,
        "none",
        "Report the throughput in each interval of this length, as a timeline",
        limits=("10us", "1000s"),
        keyword="none",
        hosts=_GUESTS,
    ),
    Parameter(
        "workload.fio", FILE, "", "A fio job file, in place of the load generator", hosts=_GUESTS
    ),
    Parameter(
        "workload.replay",
        FILE,
        "",
        "A fio iolog, or blkparse's output, to replay in place of the load generator",
        hosts=_GUESTS,
    ),
    Parameter(
        "workload.paced",
        FLAG,
        "false",
        "With workload.replay, issue no request before its time in the trace",
        hosts=_GUESTS,
    ),
    Parameter(
        "workload.program",
        COMMAND,
        "",
        "A program and its arguments, timed as a whole in place of the load generator",
        hosts=_GUESTS,
    ),
    Parameter(
        "workload.put",
        FILES,
        "",
        "With workload.program, files for the guest's /opt, with their libraries; "
        "a list, or names separated by colons",
        hosts=_GUESTS,
    ),
    Parameter(
        "workload.data",
        DIRECTORY,
        "",
        "A directory whose contents a new file system starts with",
        hosts=_GUESTS,
    ),
    Parameter(
        "workload.application",
        Choice(("none", "btree", "wiredtiger", "berkeleydb")),
        "none",
        "A database whose operations the jobs time, in place of reads and writes",
        hosts=_GUESTS,
    ),
    Parameter(
        "app.records",
        COUNT,
        "250000",
        "Records in the application's database",
        limits=("100", "1000000000"),
        hosts=_GUESTS,
    ),
    Parameter(
        "app.cache_size",
        SIZE,
        "1536KiB",
        "WiredTiger's or Berkeley DB's own cache",
        "6 GB for 1,000 M records in BypassD section 6.4, scaled",
        limits=("1MiB", "1GiB"),
        hosts=_GUESTS,
    ),
    Parameter(
        "app.page_size",
        SIZE,
        "usual",
        "Their pages; usual is 512 for WiredTiger, and 4KiB for Berkeley DB",
        "BypassD section 6.4",
        limits=("512", "64KiB"),
        keyword="usual",
        power_of_two=True,
        hosts=_GUESTS,
    ),
    Parameter(
        "app.value_size",
        SIZE,
        "16",
        "Their values; keys have 16 bytes",
        "BypassD section 6.4",
        limits=("16", "4KiB"),
        hosts=_GUESTS,
    ),
    Parameter(
        "app.ycsb", Choice(tuple("abcdef")), "c", "YCSB's workload, on WiredTiger", hosts=_GUESTS
    ),
    Parameter(
        "app.index",
        Choice(("btree", "hash")),
        "btree",
        "Berkeley DB's access method",
        hosts=_GUESTS,
    ),
    Parameter(
        "app.levels",
        COUNT,
        "6",
        "Levels of our B+-tree; a look-up makes one read more",
        "BypassD section 6.5",
        limits=("1", "12"),
        hosts=_GUESTS,
    ),
    Parameter(
        "io_uring.sq_poll",
        FLAG,
        "false",
        "A kernel thread for each job, on a core of its own, polls for submissions",
        hosts=_GUESTS,
        paths=_URING,
    ),
    Parameter(
        "io_uring.completion_poll",
        FLAG,
        "false",
        "The kernel polls for completions, with no interrupts",
        hosts=_GUESTS,
        paths=_URING,
    ),
    Parameter(
        "io_uring.fixed_buffers",
        FLAG,
        "false",
        "Buffers are registered once, and not pinned for each request",
        hosts=_GUESTS,
        paths=_URING,
    ),
    Parameter(
        "io_uring.block_device",
        FLAG,
        "false",
        "Reach the file's blocks through the block device, and not through ext4",
        hosts=_GUESTS,
        paths=("io_uring",),
    ),
    Parameter(
        "passthru.unprivileged",
        FLAG,
        "false",
        "Jobs run as an ordinary user, whom the device's file mode admits",
        "I/O Passthru section 4.3",
        hosts=_GUESTS,
        paths=("passthru",),
    ),
    Parameter(
        "mediated.shared_region",
        FLAG,
        "false",
        "Requests lie in a page shared with the driver, and are not copied in",
        "CoRD section 4.2",
        hosts=_GUESTS,
        paths=_MEDIATED,
    ),
    Parameter(
        "mediated.direct_dispatch",
        FLAG,
        "false",
        "Each method has its own call, and is not found in a table",
        "CoRD section 4.3",
        hosts=_GUESTS,
        paths=_MEDIATED,
    ),
    Parameter(
        "mediated.skip_lookup",
        FLAG,
        "false",
        "The descriptor gives the queue, and no handle is looked up",
        "CoRD section 4.4",
        hosts=_GUESTS,
        paths=_MEDIATED,
    ),
    Parameter(
        "shim.files",
        PATTERNS,
        "*",
        "Files that take the direct path: patterns with * and ?, separated by colons, for a "
        "name or a whole path; ! excludes, and the last match decides",
        hosts=_GUESTS,
        paths=SHIM_PATHS,
    ),
    Parameter(
        "shim.least_direct",
        COUNT,
        "50",
        "Per cent of the files' data that must go direct, or the point fails",
        limits=("0", "100"),
        hosts=_GUESTS,
        paths=SHIM_PATHS,
    ),
    Parameter(
        "shim.optimised_append",
        FLAG,
        "false",
        "Append by overwriting reserved blocks, as in BypassD section 5.1",
        hosts=_GUESTS,
        paths=hardware.VBA_PATHS,
    ),
    Parameter(
        "shim.append_reserve",
        SIZE,
        "1MiB",
        "Bytes that the optimised append reserves at a time",
        "an assumption",
        limits=("4KiB", "1GiB"),
        hosts=_GUESTS,
        paths=hardware.VBA_PATHS,
    ),
    Parameter(
        "moneta.completion",
        Choice(("dma", "forward", "sleep")),
        "dma",
        "How a thread learns that its command has ended: DMA to the tag status table, "
        "a forwarded interrupt, or issue-sleep",
        "Moneta-D section 4.4",
        paths=_MONETA,
    ),
    Parameter(
        "moneta.merge",
        FLAG,
        "true",
        "Join an open file's permission records where their blocks are adjacent",
        "Moneta-D section 4.3",
        paths=_MONETA,
    ),
    Parameter(
        "moneta.allocation",
        SIZE,
        "1MiB",
        "Bytes to allocate around a write to a hole; 0 leaves such writes to the kernel",
        "Moneta-D section 4.3",
        limits=("0", "1GiB"),
        power_of_two=True,
        hosts=_GUESTS,
        paths=_MONETA,
    ),
    Parameter(
        "cpu.model",
        Choice(("timing", "o3", "atomic")),
        "o3",
        "gem5's CPU for the timed part",
        hosts=("gem5",),
    ),
    Parameter(
        "gem5.machine",
        Choice(("xeon", "small")),
        "xeon",
        "Caches and cores sized as a server's, or the standard library's with no shared cache",
        "the Xeon Gold 5317 of BypassD section 6.1",
        hosts=("gem5",),
    ),
    Parameter("cpu.cores", COUNT, "1", "Cores", limits=("1", "8"), hosts=_GUESTS),
    Parameter(
        "cpu.clock",
        FREQUENCY,
        "3GHz",
        "Clock of the cores, caches and buses",
        "the Xeon Gold 5317 of BypassD section 6.1",
        limits=("500MHz", "10GHz"),
        hosts=("gem5",),
    ),
    Parameter(
        "qemu.instruction_rate",
        FREQUENCY,
        "2GHz",
        "Instructions per second of the guest's time",
        "fitted so that a 4 KiB sync read spends 3,830 ns in software, BypassD Table 1",
        limits=("500MHz", "20GHz"),
        hosts=("qemu",),
    ),
    Parameter(
        "guest.mitigations",
        FLAG,
        "true",
        "The kernel's default CPU vulnerability mitigations",
        hosts=_GUESTS,
    ),
    Parameter(
        "guest.kernel",
        Choice(("default", "debug")),
        "default",
        "For exec, debug is the same kernel with lockdep and KASAN",
        hosts=("qemu",),
    ),
    Parameter("guest.memory", SIZE, "512MiB", "RAM", limits=("256MiB", "2GiB"), hosts=_GUESTS),
    Parameter(
        "guest.stall_timeout",
        TIME,
        "auto",
        "Host time without I/O or output that counts as a hang; auto is 20 s on qemu, "
        "or 200 s with the debug kernel, and on gem5 300 s a core, 1,200 s with fio, or 3 hours "
        "with WiredTiger; with SimpleSSD it is at least 300 s",
        limits=("1s", "1000000s"),
        keyword="auto",
        hosts=_GUESTS,
    ),
    Parameter(
        "ssd.profile",
        Choice(("p5800x", *PROFILES, "simplessd")),
        "p5800x",
        "The drive. The defaults of pcie.*, ssd.* and media.* are those of p5800x; "
        "moneta-pcm takes its own from configs/profiles, and simplessd its media from ssd.config",
    ),
    Parameter(
        "ssd.config",
        DRIVE_CONFIG,
        "",
        f"SimpleSSD's .cfg file, or one of ours ({', '.join(DRIVE_CONFIGS)}); or the config of "
        "ssd.media_library",
    ),
    Parameter("ssd.media_library", FILE, "", "A shared library of your own that times the media"),
    Parameter(
        "ssd.image",
        FILE,
        "",
        "A raw ext4 image to start from, in place of a new one; never written",
        hosts=_GUESTS,
    ),
    Parameter(
        "ssd.free_space",
        SIZE,
        "4GiB",
        "Room beside workload.dat in a new file system",
        limits=("0", "1TiB"),
        hosts=_GUESTS,
    ),
)

PARAMETERS = {parameter.key: parameter for parameter in _RUN_PARAMETERS + hardware.PARAMETERS}


def parameter(key: object) -> Parameter:
    """Return a key's declaration, or refuse the key and suggest the nearest."""
    if key in PARAMETERS:
        return PARAMETERS[str(key)]
    name = str(key).lower()
    near = [known for known in PARAMETERS if known.endswith(f".{name}")]
    near = near or difflib.get_close_matches(name, PARAMETERS, n=1, cutoff=0.7)
    hint = f"did you mean {near[0]}?" if near else "`vbasim params` lists the keys"
    raise InputError(f"{key}: unknown key; {hint}")


@dataclass(frozen=True, kw_only=True)
class Key:
    """A key's description. Values are written as they would be on the command line."""

    name: str
    type: str
    default: str
    range: str
    description: str
    source: str
    hosts: tuple[str, ...]  # those on which it has an effect; empty for all
    paths: tuple[str, ...]  # likewise


def params() -> list[Key]:
    """Describe every key."""
    return [_describe(declared) for declared in PARAMETERS.values()]


def _describe(declared: Parameter) -> Key:
    kind = declared.kind
    values = ", ".join(kind.words) if isinstance(kind, Choice) else declared.range()
    return Key(
        name=declared.key,
        type=kind.name,
        default=declared.default,
        range=values + (f", or {declared.keyword}" if declared.keyword else ""),
        description=declared.description,
        source=declared.source,
        hosts=declared.hosts,
        paths=declared.paths,
    )
