# SPDX-License-Identifier: BSD-3-Clause
"""One timed run."""

from threading import Event

from . import _trace
from ._files import digest
from ._hosts import Hosts
from ._measure import measure
from ._out import OutPath, claim
from ._result import Result
from ._spec import Settings, SpecName, resolve


def run(
    spec: SpecName = None,
    settings: Settings = None,
    *,
    out: OutPath | None = None,
    force: bool = False,
    trace: bool = False,
) -> Result:
    """Simulate one point.

    `spec` is a TOML file or the name of one that ships with vbasim. `settings` maps keys
    to values as `--set` does. With `out`, result.json and the simulator's files are kept
    there; `force` lets them replace other results, and `trace` adds trace.json for Perfetto.
    """
    config = resolve(spec, settings).single()
    if trace:
        _trace.check([config], out)
    hosts = Hosts([config])
    identity = digest("run", config.digest(), hosts.versions(config))
    with claim(out, identity, force=force) as directory:
        (directory / _trace.FILE).unlink(missing_ok=True)
        return measure(config, hosts, directory, Event(), trace=trace)
