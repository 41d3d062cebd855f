# SPDX-License-Identifier: BSD-3-Clause
"""Divides a request's mean latency among software, copying and the drive's stages."""

from collections.abc import Iterable, Mapping

from vbasim._config.units import NS_PER_SECOND, PS_PER_NS
from vbasim._machine.counts import Stats
from vbasim._results.result_file import DEVICE_STAGES, LAYERS
from vbasim._results.timings import Timings

Stages = dict[str, float]

# The layers and the remainder come from different clocks, and must agree this closely.
_LAYERS_SHARE, _LAYERS_NS = 0.02, 2


def device_ps(stats: Stats, queues: Iterable[str]) -> dict[str, int]:
    """Return the time that all commands of these kinds of queue spent in each stage."""
    return {stage: sum(stats[f"{kind}.{stage}_ps"] for kind in queues) for stage in DEVICE_STAGES}


def divide(
    timings: Timings,
    stats: Stats,
    tsc_hertz: float,
    device: Mapping[str, int],
    each_ps: float | None = None,
) -> Stages:
    """Return the stages in nanoseconds. Software is what the others leave of the mean.

    `each_ps` is one request's time in the drive, if that is not its share of `device`.
    """
    total = sum(device.values())
    each_ps = total / timings.ios if each_ps is None else each_ps
    copy = stats.get("shim.copy_ticks", 0) / tsc_hertz * NS_PER_SECOND / timings.ios
    software = timings.latency_ns["mean"] - copy - each_ps / PS_PER_NS - (timings.queue_ns or 0)
    shares = {stage: ps / total * each_ps / PS_PER_NS for stage, ps in device.items()}
    queue = {} if timings.queue_ns is None else {"queue": timings.queue_ns}
    return {**queue, "software": software, "copy": copy, **shares}


def software_layers(breakdown: Stages | None, stats: Stats, ios: int) -> Stages | None:
    """Return what the host saw of the stage `software`, if that accounts for the stage.

    It does not when requests overlap on a core, or another core works for them.
    """
    layers = {name: stats.get(f"software.{name}_ps", 0) / ios / PS_PER_NS for name in LAYERS}
    if not (breakdown and any(layers.values())):
        return None
    layers["shim"] -= breakdown["copy"]
    gap = abs(sum(layers.values()) - breakdown["software"])
    agrees = gap <= max(_LAYERS_SHARE * breakdown["software"], _LAYERS_NS)
    return layers if agrees and layers["shim"] >= 0 else None
