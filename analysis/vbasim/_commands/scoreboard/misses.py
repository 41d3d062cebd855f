# SPDX-License-Identifier: BSD-3-Clause
"""The cause of each row that misses, with its experiment."""

from collections.abc import Iterable, Iterator

from vbasim._commands.scoreboard.causes import Cause, on_some, setting
from vbasim._commands.scoreboard.claim import Point, among

_Causes = Iterator[tuple[Iterable[str], Cause]]

_QUICK_CORE: Point = {"qemu.instruction_rate": "20GHz"}
_NO_SOFTWARE: Point = {**_QUICK_CORE, "qemu.shared_cache_latency": "0ns"}
# Three instructions in each cycle of the Ryzen.
_TIGHT_LOOP: Point = {"qemu.instruction_rate": "14GHz", "qemu.dma_to_cache": True}
_BYSTANDER: Point = {
    "tenant.a.drive": 0,
    "tenant.b.vm.disk": "none",
    "tenant.b.background": True,
    "tenant.b.workload.rate": 5000,
}
_OPTANE: Point = {"ssd.profile": "p5800x"}
_WIDE_DRIVE: Point = {"pcie.generation": 4, "pcie.lanes": 16, "media.bandwidth": "100GB/s"}


def _delayed_writes(point: Point) -> Point:
    """The default drive's media takes 1,644 ns."""
    if point["path"] == "bypassd":
        return {**point, "media.write_latency": f"{1644 + 550}ns"}
    return {**point, "path": "sync"}


def _one_thread(point: Point) -> Point:
    command = str(point["workload.program"]).rpartition("=")[0]
    return {**point, "cpu.cores": 4, "workload.program": f"{command}=1"}


def _alone(words: str) -> Cause:
    return Cause(words, "one thread", _one_thread)


def _slow_search(point: Point) -> Point:
    """A miss makes one system call. Moneta-D section 4.3 has 4.1 us for it, and then 26.8."""
    is_full = point["moneta.table_entries"] != 1
    return {**point, "qemu.system_call_time": "22.7us"} if is_full else point


def _with_jobs(point: Point, jobs: int) -> Point:
    """The jobs share the same operations as before."""
    before = int(str(point["workload.jobs"]))
    counts = (int(str(point[key])) * before for key in ("workload.ios", "workload.warmup_ios"))
    return {**point, **among(jobs, *counts)}


def _bypassd() -> _Causes:
    yield (
        ("gain-qemu", "above-drive"),
        on_some(
            "The paper's figure leaves little time for anything but translation. Our shim's copy "
            "and its other steps take about 400 ns.",
            "BypassD's points",
            lambda point: point.get("path", "bypassd") == "bypassd",
            _NO_SOFTWARE,
        ),
    )
    yield (
        ("btree-raw",),
        setting(
            "The paper's figure is that of seven translations alone. Our shim also copies each "
            "node, and takes more steps than the SPDK-style queue.",
            _NO_SOFTWARE,
        ),
    )
    yield (
        ("sizes-write",),
        Cause(
            "The authors' library waits out its emulated translation before a write too, where "
            "our drive fetches the data meanwhile. Also, Linux 6.12 ends each write of libaio's "
            "in a worker thread, which their 5.4 did not.",
            "550 ns added to BypassD's writes, and sync in place of libaio",
            _delayed_writes,
        ),
    )
    yield (
        ("threads-flat", "threads-saturate"),
        setting(
            "The threads share a descriptor, so each request moves the line of the shim's lock "
            "for it from one core to another.",
            {"qemu.line_transfer": "0ns"},
        ),
    )
    yield (
        ("crowded",),
        setting(
            "The drive is saturated on both paths, and then a latency is the number of readers "
            "over the drive's rate, whatever the software.",
            {"media.bandwidth": "20GB/s", "pcie.lanes": 16},
        ),
    )
    yield (
        (*(f"fmap-cold-{s}" for s in ("64MiB", "256MiB", "1GiB", "16GiB")), "fmap-warm-16GiB"),
        setting(
            "A large table's time is that of the instructions that fill or link it, and our "
            "driver's loops are quicker than those of the authors' kernel.",
            {"qemu.instruction_rate": "1.7GHz"},
        ),
    )
    yield (
        ("wiredtiger-threads",),
        Cause(
            "Sixteen threads fill so small a cache faster than WiredTiger empties it, and spend "
            "half of their time waiting for that on both paths.",
            "four threads in place of sixteen",
            lambda point: _with_jobs(point, 4),
        ),
    )
    yield (
        ("kvell-b", "kvell-c"),
        setting(
            "Our store is a thousandth of the paper's, so its index stays in the CPU's caches. "
            "Its own work is then less, and I/O is more of an operation.",
            {"qemu.own_cache": "128KiB", "qemu.shared_cache": "256KiB"},
        ),
    )


def _moneta() -> _Causes:
    yield (
        ("moneta-forward-read", "moneta-forward-write"),
        setting(
            "The kernel's handler and then the process each read a register of the drive's, and "
            "wait for the link's round trip. The paper's figure has time for only one.",
            {"pcie.round_trip": "357ns"},
        ),
    )
    search = (
        "The paper puts all of the growth in XFS's search for the extent, which takes 22.7 µs "
        "longer among 1,000. Ours is ext4's, which goes down a tree."
    )
    slower = "those 22.7 µs added to each miss among 1,000 records"
    yield ("soft-miss",), Cause(search, slower, _slow_search)
    polled = f"{search} Our failed command's error also needs no interrupt."
    yield ("hard-miss",), Cause(polled, slower, _slow_search).also({"moneta.completion": "forward"})
    yield (
        ("hard-over-soft",),
        setting(
            "Our failed command's error comes back by DMA, as any completion does, and needs no "
            "interrupt.",
            {"moneta.completion": "forward"},
        ),
    )
    yield (
        ("sleep-per-core",),
        setting(
            "A sleeping thread's core is busy mostly with the copy, which has to fetch each of "
            "the drive's lines from memory.",
            {"qemu.dma_to_cache": True},
        ),
    )
    yield (
        ("berkeleydb-btree",),
        Cause(
            "With many threads, commits share a write of the log, which hides the kernel's time.",
            "one thread",
            lambda point: _with_jobs(point, 1),
        ),
    )
    yield (
        ("berkeleydb-hash",),
        Cause(
            "Our kernel's path gains more from threads than Moneta-D does. The paper's gains far "
            "less, and its best rate is about that of ours with one thread.",
            "one thread on the kernel's path, and on Moneta-D the eight of Figure 8's caption",
            lambda point: _with_jobs(point, 1 if point["path"] == "sync" else 8),
        ),
    )
    full = "With 16 threads, selects fill the drive's link on both paths."
    yield ("postgresql-simple",), _alone(full)
    pages = "The link's time for pages of 16 KiB, which are written twice, hides the kernel's."
    own = "Also, most of an operation is the server's own instructions."
    yield ("mariadb-complex",), _alone(f"{pages} {own}").also({**_WIDE_DRIVE, **_QUICK_CORE})
    shared_log = (
        "Several server processes share the log, so the shim leaves its writes to the "
        "kernel, which then waits for the drive."
    )
    yield ("postgresql-complex",), _alone(shared_log)
    yield ("postgresql-update",), _alone(f"{shared_log} {own}").also(_QUICK_CORE)


def _passthru() -> _Causes:
    yield (
        ("passthru-peak", "drives-two-cores-raw", "drives-one-core-raw"),
        setting(
            "Our one rate of instructions is fitted to a read that sleeps, and comes to under one "
            "in a cycle. A real core runs a loop of batched, polled requests far faster.",
            _TIGHT_LOOP,
        ),
    )
    yield (
        ("passthru-16", "passthru-128", "passthru-tuned-gain", "drives-two-cores"),
        setting(
            "The paper's core is so quick that passthrough waits for the drive, which caps its "
            "gain. Our slower core never waits.",
            _TIGHT_LOOP,
        ),
    )
    yield (
        ("passthru-tuning",),
        setting(
            "Our kernel's mitigations are retpolines, at the 13 cycles that were measured in a "
            "small loop. That is little beside a request's other instructions at our one rate. "
            "The experiment gives them a Broadwell's 28 cycles.",
            {**_TIGHT_LOOP, "qemu.retpoline_time": "5.8ns"},
        ),
    )
    yield (
        ("passthru-sq-poll",),
        setting(
            "SQ polling saves system calls, and ours cost little beside a request's other "
            "instructions. The experiment gives them the time of a kernel that isolates its "
            "page tables.",
            {**_TIGHT_LOOP, "qemu.system_call_time": "228ns"},
        ),
    )


def _nvmetro() -> _Causes:
    little = (
        "vhost-scsi adds 20 µs to a small request and virtio-blk 30, which is little beside "
        "the time of our flash. The paper's ratios need a quicker drive."
    )
    for names, drive in (
        (("rate-virtio", "read-vhost-scsi", "mirror-512b-one"), {"flash.read_time": "10us"}),
        (("encrypt-512b-one",), {"flash.read_time": "30us"}),
        (("read-virtio-blk", "write-vhost-scsi", "write-virtio-blk"), _OPTANE),
    ):
        yield (f"nvmetro-{name}" for name in names), setting(little, drive)
    yield (
        ("nvmetro-mirror-512b-many",),
        setting(
            "One thread limits each side. That of vhost-scsi makes more indirect calls, and pays "
            "for each what was measured on a later Xeon.",
            {"qemu.retpoline_time": "0ns"},
        ),
    )
    yield (
        (f"nvmetro-{way}-{row}" for way in ("read", "write") for row in ("order", "passthrough")),
        setting(
            "The drive's interrupt finds our core awake, since KVM polls through each halt. So "
            "to forward it takes no longer than the router's own steps. The experiment gives "
            "each interrupt the time to wake from the state C1E.",
            {"qemu.interrupt_time": "10us"},
        ),
    )
    yield (
        ("nvmetro-cpu-one",),
        Cause(
            "KVM polls through each halt, so a job keeps one core wholly busy, and the router "
            "one more. The paper counts all of a system's time, and ours runs nothing else.",
            "a process outside the machine that makes 5,000 reads a second",
            lambda point: {**point, **_BYSTANDER},
        ),
    )
    yield (
        ("nvmetro-encrypt-128kib-one",),
        setting(
            "During so long a request the baseline's cores sleep deeply, and each hand-over "
            "waits for one to wake. NVMetro's threads poll. The experiment leaves out the two "
            "deep states.",
            {"qemu.sleep_states": "1us after 1us and 10us after 80us"},
        ),
    )
    yield (
        ("nvmetro-rocksdb-vhost-scsi",),
        setting(
            "Every one of db_bench's look-ups reads from the drive, so its rate follows the "
            "latency. In the paper, a request's software is a smaller part of an operation.",
            {"flash.read_time": "250us"},
        ),
    )
    two = "The function's two threads limit NVMetro, while dm-crypt uses every core."
    six = on_some(
        two,
        "NVMetro's point",
        lambda point: point["vm.disk"] == "nvmetro",
        {"nvmetro.function_threads": 6},
    )
    yield ("nvmetro-encrypt-16kib-many",), six
    yield ("nvmetro-encrypt-128kib-many",), six.also({"workload.jobs": 1})
    yield (
        ("nvmetro-mirror-128kib-many",),
        setting(
            "Both fill the drive's link, so the software's time does not show.",
            {**_OPTANE, **_WIDE_DRIVE},
        ),
    )


def _others() -> _Causes:
    yield (
        ("980-pro-64k-32",),
        setting(
            "Only the link limits our drive's large reads. The study's stops at 2.1 GB/s for "
            "them, though it reaches 3.2 GB/s with small ones, and the study does not say why.",
            {"pcie.generation": 2},
        ),
    )
    yield (
        ("mediated-steps",),
        on_some(
            "On the default CPU the mitigations cost almost nothing, so the first step saves "
            "less than the error that the phase of the polls brings.",
            "the points that have them",
            lambda point: point.get("path") == "mediated" and "guest.mitigations" not in point,
            {"qemu.system_call_time": "228ns"},
        ),
    )


CAUSES = {
    name: cause
    for paper in (_bypassd, _moneta, _passthru, _nvmetro, _others)
    for names, cause in paper()
    for name in names
}
