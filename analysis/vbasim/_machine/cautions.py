# SPDX-License-Identifier: BSD-3-Clause
"""The cautions that go with a result."""

from collections.abc import Iterator, Mapping

from vbasim._config.config import TRANSLATION_LATENCY, Config


def cautions(config: Config, stats: Mapping[str, int], has_breakdown: bool) -> Iterator[str]:
    """Say what a reader of the figures needs to know."""
    if config.is_idealised():
        yield f"idealised: {TRANSLATION_LATENCY} is below pcie.round_trip"
    if not config["moneta.checking"]:
        yield "unprotected: moneta.checking is off"
    if config.lacks_tags():
        yield "short of tags: the requests under way exceed moneta.buffer_size, and wait"
    if config["host"] == "bench" and stats["moneta.updates"]:
        yield "no software: on host=bench, a miss or a change costs only the drive's time"
    if config["cpu.model"] == "atomic":
        yield "atomic: this CPU never waits for memory, and nothing queues for it"
    if config["workload.revoke_at"] != "never":
        yield "revoked: the figures mix direct requests with the kernel's"
    elif not (has_breakdown or config["workload.program"]):
        yield "no breakdown: the drive's commands cannot be matched to requests"
    if config.application():
        yield "application: latencies and rates are of its operations, and not of requests"
    yield from _on_media(config, stats)


def _on_media(config: Config, stats: Mapping[str, int]) -> Iterator[str]:
    if config.media:
        yield from config.media.notes
    if skipped := stats.get("simplessd.ftl.unmapped_reads"):
        yield f"unwritten: {skipped} reads or prefetches found no page, and skipped the flash"
    if config["ssd.profile"] == "simplessd" and config["ssd.write_cache"] and stats["ssd.flushes"]:
        yield "flushes: SimpleSSD 2.0 writes a dirty cache line again at every later flush"
