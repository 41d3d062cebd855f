# SPDX-License-Identifier: BSD-3-Clause
"""Proves that a measurement used the drive, and divides its latency among the stages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from vbasim._base.errors import RunError
from vbasim._config.config import PS_PER_NS, Config
from vbasim._results.timings import Timings
from vbasim_parameters.hardware import VBA_PATHS

_DEVICE_STAGES = ("submit", "translate", "media", "transfer", "complete")
STAGES = ("software", "copy", *_DEVICE_STAGES)
_NS_PER_SECOND = 10**9

# A statistic, its count, and whether that is exact or only the least.
_Count = tuple[str, int, bool]


def check(config: Config, timings: Timings, stats: Mapping[str, int]) -> None:
    """Raise RunError unless the counts of the drive, the IOMMU and the shim add up."""
    if not _requests_are_known(config):
        _check_use(config, stats)
        return
    stats = {**stats, "ssd.bytes": stats["ssd.bytes_read"] + stats["ssd.bytes_written"]}
    requests = _requests(config, timings) + stats.get("workload.changes", 0)
    of_path = _of_the_kernel if config.uses_kernel_queues() else _of_user_queues
    for name, count, exactly in (
        *of_path(config, requests, stats),
        ("ssd.bytes", timings.bytes, False),
    ):
        if stats[name] < count or (exactly and stats[name] > count):
            bound = "" if exactly else "at least "
            fallbacks = [f"{k} is {n}" for k, n in stats.items() if ".fallback." in k and n]
            summary = (
                f"the run did not measure path={config['path']} alone: for {requests} "
                f"requests {name} should be {bound}{count}, not {stats[name]}"
            )
            raise RunError("; ".join([summary, *fallbacks]))


def _of_the_kernel(config: Config, requests: int, stats: Mapping[str, int]) -> Iterator[_Count]:
    yield "ssd.user.commands", 0, True
    # The block layer joins neighbours that are submitted together.
    yield "ssd.kernel.commands", 1 if _may_merge(config) else requests, False
    if config["io_uring.completion_poll"] and stats["ssd.interrupts"] >= requests:
        yield "ssd.interrupts", 0, True
    yield "ssd.errors", 0, True


def _of_user_queues(config: Config, requests: int, stats: Mapping[str, int]) -> Iterator[_Count]:
    # fio may do requests that it does not count.
    exactly = not config["workload.fio"]
    moneta = config["path"] == "moneta"
    # A hard miss is a command that fails, and is sent again.
    failed = stats["moneta.denials"]
    if config["host"] == "bench" or not config.has_shim():
        yield "ssd.user.commands", requests + failed, not moneta
    else:
        revoked = _revoked_requests(config, stats)
        if revoked and not moneta:
            # A job finds out by one request that fails, unless another job has first.
            failed = min(stats["ssd.errors"], config.number("workload.jobs"))
        yield "shim.direct", requests - revoked, exactly
        yield "ssd.kernel.commands", revoked, False
        if config["workload.measure"] == "open":
            yield "shim.fmaps", requests, True
            yield "driver.cold_fmaps", requests * (config["workload.file_table"] == "cold"), True
        yield "ssd.user.commands", stats["shim.commands"], True
        yield "moneta.denials", stats["shim.hard_misses"], True
    transfers = stats["ssd.user.commands"] - stats.get("shim.flushes", 0)
    yield "iommu.vba_translations", transfers if config["path"] in VBA_PATHS else 0, True
    yield "moneta.checks", transfers if moneta and config["moneta.checking"] else 0, True
    if config["path"] == "mediated":
        yield "driver.mediated_submits", stats["ssd.user.commands"], True
    if exactly:
        yield "ssd.errors", failed, True


def _requests_are_known(config: Config) -> bool:
    """The others have only their direct share checked."""
    return not config["workload.program"] and config.application() in (None, "btree")


def _requests(config: Config, timings: Timings) -> int:
    return timings.ios * (config.number("app.levels") + 1 if config.application() else 1)


def _may_merge(config: Config) -> bool:
    return config["path"] != "sync" and (
        bool(config["workload.fio"] or config["io_uring.sq_poll"]) or config["workload.batch"] != 1
    )


def _check_use(config: Config, stats: Mapping[str, int]) -> None:
    if not stats["ssd.bytes_read"] + stats["ssd.bytes_written"]:
        name = config.application() or "the program"
        advice = "; raise app.records, or lower app.cache_size" if config.application() else ""
        raise RunError(f"{name} did not use the drive, so its time says nothing of it{advice}")


def _revoked_requests(config: Config, stats: Mapping[str, int]) -> int:
    """Return how many requests the run's own revocation sent to the kernel."""
    if config["workload.revoke_at"] == "never":
        return 0
    if not stats["shim.fallback.revoked"]:
        raise RunError(
            f"the measurement ended before workload.revoke_at={config.text('workload.revoke_at')}; "
            "bring it forward or raise workload.ios"
        )
    return stats["shim.fallback.revoked"]


def breakdown(
    config: Config, timings: Timings, stats: Mapping[str, int], tsc_hertz: float
) -> dict[str, float] | None:
    """Return nanoseconds per stage that add up to the mean, if they can be told apart."""
    if config["workload.revoke_at"] != "never" or config.visitors() or config["workload.program"]:
        return None
    if config["workload.measure"] == "open":
        return {"software": timings.latency_ns["mean"]} | dict.fromkeys(
            ("copy", *_DEVICE_STAGES), 0.0
        )
    # WiredTiger's own threads write, while the jobs go on.
    if config.application() == "wiredtiger" and stats["ssd.bytes_written"]:
        return None
    queues = "ssd.kernel" if config.uses_kernel_queues() else "ssd.user"
    classes = ("ssd.kernel", "ssd.user") if config.application() else (queues,)
    stages = {stage: sum(stats[f"{c}.{stage}_ps"] for c in classes) for stage in _DEVICE_STAGES}
    commands, total = stats[f"{queues}.commands"], sum(stages.values())
    if timings.has_other_commands:
        return None
    if config["workload.fio"]:
        device_ps = total / commands
    elif config.application() or commands - stats["moneta.denials"] == timings.ios:
        device_ps = total / timings.ios
    elif _has_a_queue_each(config):
        # Requests were split into commands that overlap. A queue's or a channel's busy
        # time counts the overlap once.
        device_ps = stats[f"{queues}.busy_ps"] / timings.ios
    else:
        return None

    copy = stats.get("shim.copy_ticks", 0) / tsc_hertz * _NS_PER_SECOND / timings.ios
    device = {stage: ps / total * device_ps / PS_PER_NS for stage, ps in stages.items()}
    software = timings.latency_ns["mean"] - copy - device_ps / PS_PER_NS
    return {"software": software, "copy": copy, **device}


def _has_a_queue_each(config: Config) -> bool:
    """Say whether a queue or a channel has only one request's commands at a time."""
    jobs = config.number("workload.jobs")
    if config["workload.iodepth"] != 1:
        return False
    if config["path"] == "moneta":
        return jobs == 1 or bool(config["workload.processes"])
    # All cores share the one queue that is polled.
    return jobs <= (1 if config["io_uring.completion_poll"] else config.number("cpu.cores"))


def permissions(
    config: Config, stats: Mapping[str, int], tsc_hertz: float
) -> dict[str, float] | None:
    """Return the mean time of each of Moneta-D's steps that the run had (its Figure 3)."""
    if config["path"] != "moneta":
        return None
    ns_per_tick = _NS_PER_SECOND / tsc_hertz
    steps = (
        ("lookup", "shim.lookup_ticks", "shim.lookups", ns_per_tick),
        ("check", "moneta.check_ps", "moneta.checks", 1 / PS_PER_NS),
        ("soft_miss", "shim.soft_miss_ticks", "shim.soft_misses", ns_per_tick),
        ("hard_miss", "shim.hard_miss_ticks", "shim.hard_misses", ns_per_tick),
        ("update", "driver.update_ticks", "moneta.updates", ns_per_tick),
    )
    return {
        name: stats[total] * scale / stats[count]
        for name, total, count, scale in steps
        if total in stats and stats[count]
    }


def busy_cores(stats: Mapping[str, int]) -> float | None:
    """Return how many of the guest's cores were not idle, on average."""
    elapsed = stats.get("cpu.elapsed_us")
    return round(stats["cpu.busy_us"] / elapsed, 3) if elapsed else None


def write_amplification(stats: Mapping[str, int]) -> float | None:
    """Return the bytes that SimpleSSD programmed for each that the host wrote."""
    programmed, written = stats.get("simplessd.pal.program.bytes"), stats["ssd.bytes_written"]
    return round(programmed / written, 3) if programmed is not None and written else None
