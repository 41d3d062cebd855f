# SPDX-License-Identifier: BSD-3-Clause
"""Proves that a measurement used the drive, and divides its latency among the stages."""

from __future__ import annotations

from collections.abc import Mapping

from ._config import PS_PER_NS, Config
from ._errors import RunError
from ._timings import Timings

_DEVICE_STAGES = ("submit", "translate", "media", "transfer", "complete")
_NS_PER_SECOND = 10**9
# The share of fio's commands that may be other than its requests, such as reads of metadata.
_FIO_OTHER_COMMANDS = 0.01


def check(config: Config, timings: Timings, stats: Mapping[str, int]) -> None:
    """Raise RunError unless the counts of the drive, the IOMMU and the shim add up."""

    def expect(name: str, count: int, *, exactly: bool = True) -> None:
        if stats[name] < count or (exactly and stats[name] > count):
            bound = "" if exactly else "at least "
            fallbacks = [f"{k} is {n}" for k, n in stats.items() if ".fallback." in k and n]
            summary = (
                f"the run did not measure path={config['path']} alone: for {timings.ios} "
                f"requests {name} should be {bound}{count}, not {stats[name]}"
            )
            raise RunError("; ".join([summary, *fallbacks]))

    stats = {**stats, "ssd.bytes": stats["ssd.bytes_read"] + stats["ssd.bytes_written"]}
    # fio also lays out files, and may do requests that it does not count.
    exactly = not config["workload.fio"]
    failed = 0
    if config["path"] == "sync":
        expect("ssd.user.commands", 0)
        expect("ssd.kernel.commands", timings.ios, exactly=False)
    elif config["host"] == "bench":
        expect("ssd.user.commands", timings.ios)
        expect("iommu.vba_translations", timings.ios)
    else:
        revoked = _revoked_requests(config, stats)
        # A job finds out by one request that fails, unless another job has found out first.
        failed = min(stats["ssd.errors"], config.number("workload.jobs")) if revoked else 0
        expect("shim.direct", timings.ios - revoked, exactly=exactly)
        expect("ssd.kernel.commands", revoked, exactly=False)
        if config["workload.measure"] == "open":
            cold = config["workload.file_table"] == "cold"
            expect("shim.fmaps", timings.ios)
            expect("driver.cold_fmaps", timings.ios if cold else 0)
        expect("ssd.user.commands", stats["shim.commands"])
        expect("iommu.vba_translations", stats["shim.commands"] - stats["shim.flushes"])
    expect("ssd.bytes", timings.bytes, exactly=False)
    if exactly:
        expect("ssd.errors", failed)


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
    if config["workload.revoke_at"] != "never":
        return None
    if config["workload.measure"] == "open":
        return {"software": timings.latency_ns["mean"]} | dict.fromkeys(
            ("copy", *_DEVICE_STAGES), 0.0
        )
    queues = "ssd.kernel" if config["path"] == "sync" else "ssd.user"
    stages = {stage: stats[f"{queues}.{stage}_ps"] for stage in _DEVICE_STAGES}
    commands, total = stats[f"{queues}.commands"], sum(stages.values())
    if config["workload.fio"]:
        if commands > timings.ios * (1 + _FIO_OTHER_COMMANDS):
            return None
        device_ps = total / commands
    elif commands == timings.ios:
        device_ps = total / timings.ios
    elif config.number("workload.jobs") <= config.number("cpu.cores"):
        # The kernel split requests into commands that overlap. Each job has a queue of
        # its own, so a queue's busy time counts the overlap once.
        device_ps = stats[f"{queues}.busy_ps"] / timings.ios
    else:
        return None

    copy = stats.get("shim.copy_ticks", 0) / tsc_hertz * _NS_PER_SECOND / timings.ios
    device = {stage: ps / total * device_ps / PS_PER_NS for stage, ps in stages.items()}
    software = timings.latency_ns["mean"] - copy - device_ps / PS_PER_NS
    return {"software": software, "copy": copy, **device}
