# SPDX-License-Identifier: BSD-3-Clause
"""Proves that a point on a path with the shim has measured that path, and not the kernel."""

from collections.abc import Iterator, Mapping

from vbasim._base.errors import RunError
from vbasim._config.config import Config
from vbasim._results.record import Record

_DIGITS = 4
_ADVICE = {
    "append": "appends go to the kernel, unless shim.optimised_append is set on bypassd or mediated"
}


def share(config: Config, record: Record) -> float:
    """Return the share of the files' data that the drive moved for processes' own queues.

    Raise RunError if the kernel moved most of it, and the spec did not ask for that.
    """
    direct, kernel = record.direct_bytes, record.kernel_file_bytes
    found = direct / (direct + kernel) if direct else 0.0
    least = config.number("shim.least_direct")
    if config.has_shim() and 100 * found < least and not _is_asked_for(config, record.stats):
        summary = (
            f"the run did not measure path={config['path']}: {direct:,} bytes of the files' data "
            f"went direct, and the kernel moved {kernel:,}"
        )
        advice = f"to time that all the same, lower shim.least_direct={least}"
        raise RunError("; ".join([summary, *_causes(config, record.stats), advice]))
    return round(found, _DIGITS)


def _is_asked_for(config: Config, stats: Mapping[str, int]) -> bool:
    """Say whether the spec itself explains the kernel's part."""
    if config["workload.revoke_at"] != "never":
        return True
    # Ours grow their logs by a few large appends, and make no request that the shim misses.
    if config.application() and stats["shim.fallback"] < stats["shim.direct"]:
        return True
    return 2 * stats["shim.fallback.excluded"] > stats["shim.fallback"]


def _causes(config: Config, stats: Mapping[str, int]) -> Iterator[str]:
    if config["workload.program"] and not stats["shim.programs"]:
        yield "the program is statically linked, so it ran without the shim"
        return
    if stats["driver.memory_maps"]:
        yield "a file was mapped with mmap, whose pages only the kernel can read and write"
    for name, count in stats.items():
        if count and (reason := name.removeprefix("shim.fallback.")) != name:
            yield f"{name} is {count:,}" + (f": {_ADVICE[reason]}" if reason in _ADVICE else "")
    if not (stats["driver.memory_maps"] or stats["shim.fallback"]):
        yield (
            "the shim saw none of that, as with a statically linked child, one without "
            "LD_PRELOAD, or system calls that bypass the C library"
        )
