# SPDX-License-Identifier: BSD-3-Clause
"""One timed run."""

from threading import Event

from . import _layout, _store, _trace
from ._files import digest
from ._hosts import Hosts
from ._measure import measure
from ._out import OutPath, claim
from ._result import Result, to_json
from ._spec import Settings, SpecName, resolve
from ._writing import write_json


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
    identity = digest("run", _store.key(config, hosts.versions(config), traced=False))
    names = [_layout.RESULT, *[_layout.TRACE] * trace, *_layout.raw_files(str(config["host"]))]
    with claim(out, identity, names, force=force) as folder:
        folder.remove([_layout.TRACE])
        folder.reserve(names)
        result = measure(config, hosts, folder.path, Event(), trace=trace)
        write_json(folder.path / _layout.RESULT, to_json(result))
        return result
